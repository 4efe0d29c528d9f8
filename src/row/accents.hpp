#pragma once

#include <string_view>

namespace keyline::row {

inline constexpr std::string_view loose_accent_warning =
    "an accent is a character of its own here, as macOS saves them, so the text does not equal the same word as typed";

/// Where a combining accent, from U+0300 on, first follows a Latin letter; `npos` if nowhere.
inline std::size_t find_loose_accent(std::string_view text) {
    std::size_t at = text.find('\xcc', 1);
    while (at != text.npos && static_cast<unsigned char>((text[at - 1] | ' ') - 'a') >= 26) {
        at = text.find('\xcc', at + 1);
    }
    return at;
}

}  // namespace keyline::row
