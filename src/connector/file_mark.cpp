#include "connector/file_mark.hpp"

#include "state/key_group.hpp"

#include <fmt/core.h>

namespace keyline::connector {
namespace {

constexpr std::uint64_t samples = 32;
constexpr std::uint64_t sample_bytes = 32 << 10;

bool is_hashed_whole(std::uint64_t length) { return length <= samples * sample_bytes; }

}  // namespace

FileMark FileMark::of(const runtime::File& file, std::uint64_t length) {
    std::string bytes = is_hashed_whole(length) ? file.read_now(0, length) : "";
    for (std::uint64_t sample = 0; !is_hashed_whole(length) && sample < samples; ++sample) {
        bytes += file.read_now((length - sample_bytes) * sample / (samples - 1), sample_bytes);
    }
    return {file.status().inode, length, state::hash_bytes(bytes)};
}

std::optional<std::string> FileMark::difference(const runtime::File& file) const {
    const runtime::FileStatus now = file.status();
    if (now.size < length) return fmt::format("is shorter: it has {} bytes, and had at least {}", now.size, length);
    if (of(file, length).hash != hash) return fmt::format("has changed within its first {} bytes", length);
    if (now.inode != inode && !is_hashed_whole(length)) return "has been replaced by another file";
    return std::nullopt;
}

void FileMark::write(Array<char>& out) const {
    for (const std::uint64_t number : {inode, length, hash}) stored::write_fixed(out, number);
}

FileMark FileMark::read(std::string_view& in) {
    FileMark mark;
    for (std::uint64_t* number : {&mark.inode, &mark.length, &mark.hash})
        *number = stored::read_fixed<std::uint64_t>(in);
    return mark;
}

}  // namespace keyline::connector
