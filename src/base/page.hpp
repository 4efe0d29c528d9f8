#pragma once

#include "base/names.hpp"

#include <algorithm>
#include <span>
#include <string>

/// A page of a collection: how many entries it has and where each ends, in four bytes apiece, and then the entries in
/// key order. An entry is its key with the size in front, and then its value.
namespace keyline::page {

using Index = std::uint32_t;

inline Index number_at(std::string_view page, std::size_t place) {
    Index number = 0;
    std::memcpy(&number, page.data() + place * sizeof number, sizeof number);
    return number;
}

inline Index count(std::string_view page) { return page.empty() ? 0 : number_at(page, 0); }

inline std::string_view entry(std::string_view page, Index index) {
    const Index begin = index == 0 ? 0 : number_at(page, index);
    return {page.data() + (count(page) + 1) * sizeof(Index) + begin, number_at(page, index + 1) - begin};
}

inline std::string_view key(std::string_view page, Index index) {
    std::string_view bytes = entry(page, index);
    if (const auto size = static_cast<std::uint8_t>(bytes[0]); size < 0x80 && size < bytes.size()) [[likely]]
        return {bytes.data() + 1, size};
    return stored::read_text(bytes);
}

inline std::string_view value(std::string_view page, Index index) {
    std::string_view bytes = entry(page, index);
    stored::read_text(bytes);
    return bytes;
}

/// Keys are mostly short, and differ in their first words, for which a call of `memcmp` costs more than the comparison.
[[gnu::always_inline]] inline bool is_less(std::string_view a, std::string_view b) {
    const std::size_t common = std::min(a.size(), b.size());
    if (common == 0 || (common == 1 && a[0] == b[0])) return a.size() < b.size();
    if (common == 1) return static_cast<std::uint8_t>(a[0]) < static_cast<std::uint8_t>(b[0]);
    if (common < 8 || common > 32) return a < b;
    for (std::size_t at = 0;; at = std::min(at + 8, common - 8)) {
        std::string_view in_a(a.data() + at, 8);
        std::string_view in_b(b.data() + at, 8);
        const std::uint64_t of_a = ordered::read_word(in_a);
        const std::uint64_t of_b = ordered::read_word(in_b);
        if (of_a != of_b) return of_a < of_b;
        if (at == common - 8) return a.size() < b.size();
    }
}

/// The first entry whose key is not less than this one.
Index lower_bound(std::string_view page, std::string_view wanted);

/// The size of a page with one more entry. Throws `Error` if that is too large.
std::size_t size_with(std::string_view page, std::string_view key, std::string_view value);
/// `page` already has the size that `size_with` gave, and starts with the old one, or with zeros if that was empty.
void insert(std::span<char> page, Index index, std::string_view key, std::string_view value);
/// Gives the size that is left.
std::size_t erase(std::span<char> page, Index index, Index entries = 1);
/// A page of the entries in `[begin, end)`.
std::string slice(std::string_view page, Index begin, Index end);

/// Throws `Error` unless stored bytes are a page.
void check(std::string_view page);

}  // namespace keyline::page
