#include "connector/follow/fingerprint.hpp"

#include "connector/filter.hpp"
#include "connector/follow/names.hpp"
#include "state/key_group.hpp"

#include <algorithm>

namespace keyline::connector::follow {
namespace {

constexpr std::size_t opening_bytes = 128;
/// A block of zstd gives nothing until all of it is there.
constexpr std::size_t compressed_head_bytes = 256 << 10;

std::string head_of_content(const runtime::File& file) {
    const std::unique_ptr<Filter> filter = decompressor_for(file.name());
    if (!filter) return file.read_now(0, Fingerprint::head_bytes);
    const std::string packed = file.read_now(0, std::min<std::uint64_t>(file.status().size, compressed_head_bytes));
    std::string_view left = packed;
    Array<char> head;
    while (head.size() < Fingerprint::head_bytes && filter->run_some(left, false, head, Fingerprint::head_bytes)) {
    }
    return std::string(stored::view(head).substr(0, Fingerprint::head_bytes));
}

}  // namespace

Fingerprint Fingerprint::of(std::string_view head, std::string_view tail, std::uint64_t length) {
    head = head.substr(0, length);
    return {length, std::string(head.substr(0, opening_bytes)), state::hash_bytes(head), state::hash_bytes(tail)};
}

Fingerprint Fingerprint::of(const runtime::File& file) {
    const std::uint64_t size = file.status().size;
    const std::string head = head_of_content(file);
    if (is_compressed(file.name())) return of(head, "", head.size());
    const std::string tail = tail_of(file, size);
    // It may have been truncated since its size was taken.
    const bool is_whole = head.size() >= std::min<std::uint64_t>(size, head_bytes) &&
                          tail.size() == std::min<std::uint64_t>(size, tail_bytes);
    return is_whole ? of(head, tail, size) : of(head, "", head.size());
}

Fingerprint::Match Fingerprint::match(const runtime::File& file) const {
    if (length == 0) return Match::whole;
    const std::string head = head_of_content(file).substr(0, length);
    if (head.size() < std::min<std::uint64_t>(length, head_bytes))
        return !head.empty() && opening.starts_with(head.substr(0, opening_bytes)) ? Match::start : Match::none;
    if (state::hash_bytes(head) != head_hash) return Match::none;
    if (is_compressed(file.name()) || length <= head_bytes) return Match::whole;
    const std::string tail = tail_of(file, length);
    if (tail.size() < tail_bytes) return Match::start;
    return state::hash_bytes(tail) == tail_hash ? Match::whole : Match::none;
}

std::string tail_of(const runtime::File& file, std::uint64_t end) {
    const std::size_t size = std::min<std::uint64_t>(end, Fingerprint::tail_bytes);
    return file.read_now(end - size, size);
}

bool could_be_copy(const runtime::File& copy, const runtime::File& original) {
    const Fingerprint whole = Fingerprint::of(copy);
    // A compressor writes more than a head at once.
    if (is_compressed(copy.name()) && whole.length != 0) return head_of_content(copy) == head_of_content(original);
    return whole.match(original) == Fingerprint::Match::whole;
}

}  // namespace keyline::connector::follow
