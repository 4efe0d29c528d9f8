#pragma once

#include <keyline/detail/buffer.hpp>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

/// The parts of a canonical key: bytes that are equal when the values are, that sort as the values do, and of which
/// none is the start of another. Each `read_` function takes its bytes off the front of `in`.
namespace keyline::detail::ordered {

inline constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;

// What stands before an optional value or a list's element, and after a list. Null sorts last, a shorter list first.
inline constexpr char list_end = 0;
inline constexpr char present = 1;
inline constexpr char absent = 2;

constexpr std::uint64_t from_signed(std::int64_t value) { return static_cast<std::uint64_t>(value) ^ sign_bit; }
constexpr std::int64_t to_signed(std::uint64_t word) { return static_cast<std::int64_t>(word ^ sign_bit); }

/// Both zeros are one key, and so are all NaNs, which sort last.
inline std::uint64_t from_float(double value) {
    if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
    const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
    return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}
inline double to_float(std::uint64_t word) {
    return std::bit_cast<double>((word & sign_bit) != 0 ? word ^ sign_bit : ~word);
}

static_assert(std::endian::native == std::endian::little);

inline void write_word(Array<char>& out, std::uint64_t word) {
    word = __builtin_bswap64(word);
    std::memcpy(out.extend(sizeof word), &word, sizeof word);
}
inline std::uint64_t read_word(std::string_view& in) {
    std::uint64_t word = 0;
    std::memcpy(&word, in.data(), sizeof word);
    in.remove_prefix(sizeof word);
    return __builtin_bswap64(word);
}
inline char read_tag(std::string_view& in) {
    const char tag = in.front();
    in.remove_prefix(1);
    return tag;
}

/// Text ends with a 0. The bytes 0 and 1 within it are written as 1 1 and 1 2.
void write_text(Array<char>& out, std::string_view text);
/// Appends the text to `out`.
void read_text(std::string_view& in, Array<char>& out);

}  // namespace keyline::detail::ordered
