#pragma once

#include "base/names.hpp"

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

/// The first entry whose key is not less than this one.
Index lower_bound(std::string_view page, std::string_view wanted);

void insert(std::string& page, Index index, std::string_view key, std::string_view value);
void erase(std::string& page, Index index, Index entries = 1);
/// A page of the entries in `[begin, end)`.
std::string slice(std::string_view page, Index begin, Index end);

/// Throws `Error` unless stored bytes are a page.
void check(std::string_view page);

}  // namespace keyline::page
