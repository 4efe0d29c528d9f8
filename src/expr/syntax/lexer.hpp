#pragma once

#include "expr/expression.hpp"

namespace keyline::expr {

// What word processors and web pages leave in text, and what would pass for letters of a name.
inline constexpr std::string_view curly_quotes[] = {"“", "”", "„", "‘", "’"};
inline constexpr std::string_view odd_spaces[] = {"\u00a0", "\u202f", "\u2009", "\u200b", "\u3000", "\ufeff"};

/// A stretch of an expression's text.
struct Place {
    std::size_t begin = 0;
    std::size_t end = 0;
};

[[noreturn]] inline void refuse(Place place, const std::string& message, std::string help = {}) {
    throw Mistake(message, place.begin, place.end - place.begin, std::move(help));
}

struct Token {
    enum class Kind : std::uint8_t { word, quoted_word, variable, number, string, symbol, end };

    Kind kind = Kind::end;
    std::string text;  // Without quotes, a variable's `$` or a number's underscores.
    Place place;
};

/// The last token is `end`. Throws `Mistake`.
std::vector<Token> tokenize(std::string_view text);

/// Folds ASCII letters only.
std::string lowered(std::string_view text);

}  // namespace keyline::expr
