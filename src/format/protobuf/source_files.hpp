#pragma once

#include "format/protobuf/schema.hpp"

namespace keyline::format::protobuf {

/// A message, with the file that owns it.
struct Choice {
    binary::WireTypePtr wire_type() const { return {file, message}; }

    std::shared_ptr<const File> file;
    const Message* message = nullptr;
};

/// `options.message` in `options.proto_file`. Throws `Error`, also if there is no such option.
Choice stated_message(const Options& options);

/// A file from its text and those of its imports, as a registry has them. Throws `Error`.
std::shared_ptr<const File> file_of(const std::vector<SchemaText>& texts);

}  // namespace keyline::format::protobuf
