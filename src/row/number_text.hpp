#pragma once

#include "row/vector.hpp"

/// Numbers and booleans as text. A `parse_` function ignores outer white space and says whether the text was such a
/// value. A `print_` function needs room for `most_printed_chars` and returns the end of what it wrote.
namespace keyline::row {

/// What to do with digits that the type cannot hold: readers refuse them, casts round half away from zero.
enum class Loss : std::uint8_t { refuse, round };

inline constexpr std::size_t most_printed_chars = 48;

constexpr bool is_digit(char c) { return static_cast<unsigned char>(c - '0') < 10; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

constexpr std::string_view trimmed(std::string_view text) {
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    return text;
}

/// Folds ASCII letters only.
bool equal_ignoring_case(std::string_view a, std::string_view b);

/// For exponents from 0 to 38.
Int128 power_of_ten(int exponent);

/// `true`, `t`, `yes`, `y`, `1` and their opposites, in any case.
bool parse_bool(std::string_view text, bool& value);
/// Also reads `12.0` and `1e3`.
bool parse_int(std::string_view text, Loss loss, std::int64_t& value);
/// The nearest float. Also reads `nan`, `inf` and `infinity`, but not a finite number that is too large.
bool parse_float(std::string_view text, double& value);
/// `value` is the number times ten to the `scale`, which may be negative, and has at most `precision` digits.
bool parse_decimal(std::string_view text, int precision, int scale, Loss loss, Int128& value);

char* print_bool(char* out, bool value);
char* print_int(char* out, std::int64_t value);
/// The shortest text that reads back the same: `1.0`, `0.1`, `1e+16`, `nan`, `-inf`.
char* print_float(char* out, double value);
/// With exactly `scale` decimals.
char* print_decimal(char* out, Int128 value, int scale);

}  // namespace keyline::row
