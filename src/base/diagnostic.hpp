#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace keyline {

/// A message that shows the place, the text and the remedy.
struct Diagnostic {
    std::string place;  // Such as `sales.csv:12`. May be empty.
    std::string message;
    std::uint64_t line = 0;  // The number of the line on which `text` starts; 0 to show none.
    std::string text;
    std::size_t culprit_begin = 0;  // The bytes of `text` to underline.
    std::size_t culprit_size = 0;
    std::string help;
};

/// Shows one line of the text, cut down to the culprit's surroundings, with control characters made harmless.
std::string render(const Diagnostic& diagnostic);

/// The text with U+FFFD for each byte that is not UTF-8.
std::string as_utf8(std::string_view text);

}  // namespace keyline
