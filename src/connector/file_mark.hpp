#pragma once

#include "runtime/file.hpp"

namespace keyline::connector {

/// How a file is known again after a restart: by its identity, and by a hash of its first `length` bytes. Of a long
/// file only samples are hashed, its head and the bytes just before `length` among them.
struct FileMark {
    /// These block.
    static FileMark of(const runtime::File& file, std::uint64_t length);
    /// How the file is no longer the one that was marked, such as "is shorter". It may have grown.
    std::optional<std::string> difference(const runtime::File& file) const;

    void write(Array<char>& out) const;
    static FileMark read(std::string_view& in);

    std::uint64_t inode = 0;
    std::uint64_t length = 0;
    std::uint64_t hash = 0;
};

}  // namespace keyline::connector
