#pragma once

#include "row/number_text.hpp"

/// Arithmetic on unscaled decimals. Most fit 64 bits, where division and conversion are many times faster.
namespace keyline::expr::decimal {

using row::Int128;

/// The digits of the widest decimal that is sure to fit an int.
inline constexpr int narrow_digits = 18;

inline bool is_narrow(Int128 value) { return value == static_cast<std::int64_t>(value); }

/// `limit` is ten to the precision.
inline bool fits(Int128 value, Int128 limit) { return value < limit && value > -limit; }

/// By a positive divisor, towards zero.
inline Int128 divide(Int128 value, Int128 divisor) {
    if (!is_narrow(value) || !is_narrow(divisor)) return value / divisor;
    return static_cast<std::int64_t>(value) / static_cast<std::int64_t>(divisor);
}

/// By a positive divisor, with halves away from zero.
inline Int128 divide_rounding(Int128 value, Int128 divisor) {
    return divide(value + (value < 0 ? -(divisor / 2) : divisor / 2), divisor);
}

/// False if the product overflows.
inline bool multiply(Int128 a, Int128 b, Int128& product) {
    if (!is_narrow(a) || !is_narrow(b)) return !__builtin_mul_overflow(a, b, &product);
    product = Int128{static_cast<std::int64_t>(a)} * static_cast<std::int64_t>(b);
    return true;
}

}  // namespace keyline::expr::decimal
