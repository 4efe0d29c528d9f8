#pragma once

#include "base/names.hpp"

#include <string>

namespace keyline::format::avro {

/// How the blocks of a container file are compressed.
struct Codec {
    /// Throws `Error` if it is not known here.
    static const Codec& named(std::string_view name);

    std::string_view name;
    /// These fill an empty `out`, and are null for the codec `null`.
    void (*compress)(std::string_view block, Array<char>& out) = nullptr;
    /// Throws `Fault` if the block is damaged, or would be over the limit.
    void (*decompress)(std::string_view block, Array<char>& out) = nullptr;
};

}  // namespace keyline::format::avro
