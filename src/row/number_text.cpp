#include "row/number_text.hpp"

#include "row/words.hpp"

#include <fast_float/fast_float.h>
#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace keyline::row {
namespace {

constexpr auto powers_of_ten = [] {
    std::array<Int128, most_decimal_digits + 1> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
}();

constexpr std::int64_t digits_in_a_word = 18;

/// A number as it is written.
struct Numeral {
    bool negative = false;
    std::string_view whole;
    std::string_view fraction;
    std::int64_t exponent = 0;
    std::uint64_t digits = 0;  // Of both parts, if they fit.
};

bool take_sign(std::string_view& text) {
    const bool negative = text.starts_with('-');
    if (negative || text.starts_with('+')) text.remove_prefix(1);
    return negative;
}

std::string_view take_digits(std::string_view& text, std::uint64_t& value) {
    std::size_t count = 0;
    for (; count < text.size() && is_digit(text[count]); ++count) value = value * 10 + (text[count] - '0');
    const std::string_view digits = text.substr(0, count);
    text.remove_prefix(count);
    return digits;
}

bool split_numeral(std::string_view text, Numeral& numeral) {
    numeral.negative = take_sign(text);
    numeral.whole = take_digits(text, numeral.digits);
    if (text.starts_with('.')) {
        text.remove_prefix(1);
        numeral.fraction = take_digits(text, numeral.digits);
    }
    if (numeral.whole.empty() && numeral.fraction.empty()) return false;
    if (text.empty()) return true;
    if (text.front() != 'e' && text.front() != 'E') return false;
    text.remove_prefix(1);
    const bool negative = take_sign(text);
    if (text.empty() || !std::all_of(text.begin(), text.end(), is_digit)) return false;
    constexpr std::int64_t beyond_any_text = std::int64_t{1} << 40;
    for (const char digit : text) numeral.exponent = std::min(numeral.exponent * 10 + (digit - '0'), beyond_any_text);
    if (negative) numeral.exponent = -numeral.exponent;
    return true;
}

/// The numeral's digits times ten to the `shift`, however many there are.
bool shift_digits(const Numeral& numeral, std::int64_t shift, int precision, Loss loss, Int128& value) {
    std::int64_t to_keep = std::ssize(numeral.whole) + std::ssize(numeral.fraction) + shift;
    value = 0;
    for (const std::string_view part : {numeral.whole, numeral.fraction}) {
        for (const char digit : part) {
            if (to_keep > 0) {
                if (value >= powers_of_ten[precision - 1]) return false;
                value = value * 10 + (digit - '0');
            } else if (digit != '0' && loss == Loss::refuse) {
                return false;
            } else if (to_keep == 0 && digit >= '5') {
                ++value;
            }
            --to_keep;
        }
    }
    if (shift <= 0 || value == 0) return true;
    if (shift >= precision || value >= powers_of_ten[precision - shift]) return false;
    value *= powers_of_ten[shift];
    return true;
}

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

bool equal_ignoring_case(std::string_view a, std::string_view b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](char x, char y) { return lower(x) == lower(y); });
}

Int128 power_of_ten(int exponent) { return powers_of_ten[exponent]; }

bool parse_bool(std::string_view text, bool& value) {
    static constexpr std::array<std::string_view, 10> words{"true", "false", "1", "0", "t", "f", "yes", "no", "y", "n"};
    text = trimmed(text);
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (!equal_ignoring_case(text, words[i])) continue;
        value = i % 2 == 0;
        return true;
    }
    return false;
}

bool parse_int(std::string_view text, Loss loss, std::int64_t& value) {
    Int128 wide = 0;
    if (!parse_decimal(text, std::numeric_limits<std::int64_t>::digits10 + 1, 0, loss, wide)) return false;
    value = static_cast<std::int64_t>(wide);
    return value == wide;
}

bool parse_float(std::string_view text, double& value) {
    text = trimmed(text);
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    const auto result = fast_float::from_chars(text.data(), text.data() + text.size(), value);
    if (result.ec == std::errc::invalid_argument || result.ptr != text.data() + text.size()) return false;
    return !std::isinf(value) || !(is_digit(text.back()) || text.back() == '.');
}

bool parse_decimal(std::string_view text, int precision, int scale, Loss loss, Int128& value) {
    Numeral numeral;
    if (!split_numeral(trimmed(text), numeral)) return false;
    const std::int64_t shift = numeral.exponent + scale - std::ssize(numeral.fraction);
    if (shift >= 0 && std::ssize(numeral.whole) + std::ssize(numeral.fraction) + shift <= digits_in_a_word) {
        value = numeral.digits * static_cast<std::uint64_t>(powers_of_ten[shift]);
    } else if (!shift_digits(numeral, shift, precision, loss, value)) {
        return false;
    }
    if (value >= powers_of_ten[precision]) return false;
    if (numeral.negative) value = -value;
    return true;
}

char* print_bool(char* out, bool value) {
    std::copy_n(value ? "true " : "false", 5, out);
    return out + (value ? 4 : 5);
}

char* print_int(char* out, std::int64_t value) {
    if (value < 0 || value >= 100'000'000) return fmt::format_to(out, FMT_COMPILE("{}"), value);
    if (value < 100) {
        *out = static_cast<char>('0' + value / 10);
        out += value < 10 ? 0 : 1;
        *out = static_cast<char>('0' + value % 10);
        return out + 1;
    }
    // All eight digits at once, since a loop over them would mispredict the number's length.
    const auto number = static_cast<words::Word>(value);
    const words::Word fours = number / 10'000 | number % 10'000 << 32;
    const words::Word hundreds = fours * 10'486 >> 20 & 0x0000'007f'0000'007fU;
    const words::Word pairs = hundreds | (fours - hundreds * 100) << 16;
    const words::Word tens = pairs * 103 >> 10 & 0x000f'000f'000f'000fU;
    const words::Word digits = tens | (pairs - tens * 10) << 8;
    // Counted from the number, so that what is written next need not wait for the digits.
    int zeros = 0;
    for (words::Word bound = 10; bound <= 10'000'000; bound *= 10) zeros += number < bound ? 1 : 0;
    const words::Word text = (digits | words::repeated('0')) >> 8 * zeros;
    std::memcpy(out, &text, sizeof text);
    return out + sizeof text - zeros;
}

char* print_float(char* out, double value) {
    if (std::isnan(value)) return std::copy_n("nan", 3, out);
    char* const end = fmt::format_to(out, FMT_COMPILE("{}"), value);
    const bool looks_like_an_int =
        std::abs(value) < 1e16 && value == static_cast<double>(static_cast<std::int64_t>(value));
    return looks_like_an_int ? std::copy_n(".0", 2, end) : end;
}

char* print_decimal(char* out, Int128 value, int scale) {
    if (value < 0) *out++ = '-';
    const Int128 magnitude = value < 0 ? -value : value;
    char* end = magnitude == static_cast<std::int64_t>(magnitude) ? print_int(out, static_cast<std::int64_t>(magnitude))
                                                                  : fmt::format_to(out, FMT_COMPILE("{}"), magnitude);
    if (scale == 0) return end;
    if (const std::ptrdiff_t zeros = scale + 1 - (end - out); zeros > 0) {
        std::copy_backward(out, end, end + zeros);
        std::fill_n(out, zeros, '0');
        end += zeros;
    }
    std::copy_backward(end - scale, end, end + 1);
    end[-scale] = '.';
    return end + 1;
}

}  // namespace keyline::row
