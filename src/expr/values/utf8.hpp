#pragma once

#include "base/names.hpp"

#include <string_view>

/// Text by characters, which are code points. Bytes that are not UTF-8 pass through unchanged.
namespace keyline::expr::utf8 {

constexpr bool continues(char byte) { return (byte & 0xC0) == 0x80; }

inline std::size_t length(std::string_view text) {
    std::size_t length = 0;
    for (const char byte : text) length += continues(byte) ? 0 : 1;
    return length;
}

/// The bytes that the first `characters` take.
inline std::size_t offset(std::string_view text, std::size_t characters) {
    std::size_t at = 0;
    for (; characters > 0 && at < text.size(); --characters) {
        ++at;
        while (at < text.size() && continues(text[at])) ++at;
    }
    return at;
}

/// The characters from `begin` up to `end`, counted from 0, as far as the text has them.
inline std::string_view slice(std::string_view text, std::int64_t begin, std::int64_t end) {
    if (begin < 0) begin = 0;
    if (end <= begin) return {};
    text.remove_prefix(offset(text, begin));
    return text.substr(0, offset(text, end - begin));
}

inline std::string_view front(std::string_view text) { return text.substr(0, offset(text, 1)); }

inline std::string_view back(std::string_view text) {
    std::size_t at = text.size() - 1;
    while (at > 0 && continues(text[at])) --at;
    return text.substr(at);
}

/// Whether a character is one of Unicode's space separators, which tabs and line breaks are not.
bool is_space(std::string_view character);

// Each replaces `out`.
void to_lower(std::string_view text, Array<char>& out);
void to_upper(std::string_view text, Array<char>& out);
void to_composed(std::string_view text, Array<char>& out);

}  // namespace keyline::expr::utf8
