#pragma once

#include "format/binary/wire_type.hpp"
#include "format/registry.hpp"

/// The schemas of Avro and Protobuf messages, whichever they are and wherever they come from.
namespace keyline::format {

namespace protobuf {
class File;
}

/// The one that a format's options name in a file; null if they leave it to a registry. Throws `Error`.
binary::WireTypePtr stated_type(const Options& options);

/// A schema that a registry has given.
class ParsedSchema {
public:
    /// Throws `Error`.
    explicit ParsedSchema(const RegisteredSchema& schema);

    /// With Protobuf, the message of this name or else the first. Throws `Error`.
    binary::WireTypePtr named(const std::string& message) const;

    /// Takes what stands between a frame's id and its record off `in`, and gives the record's type. Throws `Fault`.
    const binary::WireType& select(binary::Cursor& in) const;

    /// Whether it is Avro's `bytes`, of any logical type, which in a frame have no length.
    bool is_plain_bytes() const { return is_plain_bytes_; }

private:
    binary::WireTypePtr avro_;
    std::shared_ptr<const protobuf::File> protobuf_;
    bool is_plain_bytes_ = false;
};

/// What a sink registers and writes by.
struct OwnSchema {
    /// From the options' file, or else made for `type`, under `name`, as the next version after `latest`.
    /// Throws `Error`.
    OwnSchema(const Options& options, const row::Type& type, const std::string& name,
              const Registry::Found& latest = nullptr);

    RegisteredSchema texts;
    binary::WireTypePtr wire_type;
    /// What stands between a frame's id and its record.
    std::string selector;
    bool is_plain_bytes = false;
};

}  // namespace keyline::format
