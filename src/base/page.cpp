#include "base/page.hpp"

#include <algorithm>
#include <bit>

namespace keyline::page {
namespace {

constexpr std::size_t width = sizeof(Index);

void set_number(std::span<char> page, std::size_t place, std::size_t number) {
    const auto narrow = static_cast<Index>(number);
    std::memcpy(page.data() + place * width, &narrow, width);
}

std::string_view view(std::span<char> page) { return {page.data(), page.size()}; }

void shift_ends(std::span<char> page, Index from, Index by) {
    char* const numbers = page.data();
    for (std::size_t place = from + 1, last = count(view(page)); place <= last; ++place) {
        Index end = 0;
        std::memcpy(&end, numbers + place * width, width);
        end += by;
        std::memcpy(numbers + place * width, &end, width);
    }
}

Index start_of(std::string_view page, Index index) { return index == 0 ? 0 : number_at(page, index); }

}  // namespace

Index lower_bound(std::string_view page, std::string_view wanted) {
    Index high = count(page);
    if (high == 0 || is_less(key(page, high - 1), wanted)) return high;  // Most collections grow at their end.
    if (!is_less(key(page, 0), wanted)) return 0;                        // And many are read from their start.
    // The search jumps about, and would wait for each line in turn.
    for (std::size_t at = 128; at < std::min<std::size_t>(page.size(), 4096); at += 64)
        __builtin_prefetch(page.data() + at);
    Index low = 0;
    for (Index left = high - 1; left > 1; left -= left / 2)
        low += is_less(key(page, low + left / 2), wanted) ? left / 2 : 0;
    return low + 1;
}

std::size_t size_with(std::string_view page, std::string_view key, std::string_view value) {
    const std::size_t key_size_bytes = (std::bit_width(key.size() | 1) + 6) / 7;
    const std::size_t size = std::max(page.size(), width) + width + key_size_bytes + key.size() + value.size();
    if (size > UINT32_MAX / 2) throw Error("an element of a collection is over the limit of 2 GiB");
    return size;
}

void insert(std::span<char> page, Index index, std::string_view key, std::string_view value) {
    const Index entries = count(view(page));
    const Index start = start_of(view(page), index);
    const Index behind = start_of(view(page), entries) - start;
    const std::size_t at = (entries + 1) * width + start;
    const std::size_t size = page.size() - at - behind - width;
    char* const bytes = page.data();
    if (behind != 0) std::memmove(bytes + at + width + size, bytes + at, behind);
    if (entries != 0) std::memmove(bytes + (index + 2) * width, bytes + (index + 1) * width, at - (index + 1) * width);
    char* next = bytes + at + width;
    std::size_t key_size = key.size();
    for (; key_size >= 0x80; key_size >>= 7) *next++ = static_cast<char>(key_size | 0x80);
    *next++ = static_cast<char>(key_size);
    for (const std::string_view part : {key, value}) {
        if (!part.empty()) detail::copy_bytes(std::exchange(next, next + part.size()), part.data(), part.size());
    }
    set_number(page, 0, entries + 1);
    set_number(page, index + 1, start);
    shift_ends(page, index, static_cast<Index>(size));
}

std::size_t erase(std::span<char> page, Index index, Index entries) {
    const Index before = count(view(page));
    const Index start = start_of(view(page), index);
    const Index size = start_of(view(page), index + entries) - start;
    char* const ends = page.data() + (index + 1) * width;
    char* const first = page.data() + (before + 1) * width + start;
    char* const rest = std::copy(ends + entries * width, first, ends);
    const char* const end = std::copy(first + size, page.data() + page.size(), rest);
    set_number(page, 0, before - entries);
    shift_ends(page, index, -size);
    return end - page.data();
}

std::string slice(std::string_view page, Index begin, Index end) {
    const Index start = start_of(page, begin);
    std::string part(page.substr(begin * width, (end - begin + 1) * width));
    part += page.substr((count(page) + 1) * width + start, start_of(page, end) - start);
    set_number(part, 0, end - begin);
    shift_ends(part, 0, -start);
    return part;
}

void check(std::string_view page) {
    if (page.size() < width || count(page) == 0 || count(page) >= page.size() / width) stored::throw_malformed();
    if ((count(page) + 1) * width + number_at(page, count(page)) != page.size()) stored::throw_malformed();
    for (Index index = 0; index < count(page); ++index) {
        if (start_of(page, index) >= number_at(page, index + 1)) stored::throw_malformed();
    }
}

}  // namespace keyline::page
