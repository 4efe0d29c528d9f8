#pragma once

#include "expr/kernel.hpp"

namespace keyline::expr {

/// The orders of two values in which a comparison holds, as bits.
enum class Outcomes : std::uint8_t { less = 1, equal = 2, at_most = 3, greater = 4, unequal = 5, at_least = 6 };

/// Compares two arguments of `type`. The result is null where either is.
Kernel comparison(const Type& type, Outcomes outcomes);

/// -1, 0 or 1, for values of one type. Null comes last, and NaN just before it.
int order(const Vector& a, std::size_t row_a, const Vector& b, std::size_t row_b);

/// The `and` of two bool arguments, in three-valued logic.
VectorPtr conjunction(const Call& call);

}  // namespace keyline::expr
