#pragma once

#include "base/names.hpp"
#include "runtime/file.hpp"

namespace keyline::connector::follow {

/// What a file's first `length` bytes are known by, also in a copy. All that reads a file here blocks, and throws
/// `Error` if it fails.
struct Fingerprint {
    static constexpr std::size_t head_bytes = 4096;
    static constexpr std::size_t tail_bytes = 1024;

    enum class Match : std::uint8_t {
        none,
        start,  // The file is shorter, and starts the same.
        whole,
    };

    /// `tail` is what lies just before `length`.
    static Fingerprint of(std::string_view head, std::string_view tail, std::uint64_t length);
    /// Of all of a plain file, and of the head of a compressed one.
    static Fingerprint of(const runtime::File& file);

    /// Of a compressed file, only the head is compared.
    Match match(const runtime::File& file) const;
    /// Too long for two files to have it by chance.
    bool is_telling() const { return length >= head_bytes; }

    std::uint64_t length = 0;
    /// The first few bytes themselves, since a hash says nothing of a file that is shorter than what was hashed.
    std::string opening;
    std::uint64_t head_hash = 0;
    std::uint64_t tail_hash = 0;

    friend bool operator==(const Fingerprint&, const Fingerprint&) = default;
};

/// The stored bytes just before an offset.
std::string tail_of(const runtime::File& file, std::uint64_t end);

/// Whether the first file holds nothing but a start of the second, as a copy does while it is being made and after.
bool could_be_copy(const runtime::File& copy, const runtime::File& original);

}  // namespace keyline::connector::follow
