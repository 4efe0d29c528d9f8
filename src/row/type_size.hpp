#pragma once

#include "row/type.hpp"

namespace keyline::row {

inline constexpr std::size_t most_type_depth = 256;
inline constexpr std::size_t most_type_parts = 100'000;

/// Such as "has more than 100000 parts", or empty if it is within the limits. Types share their parts, so a few steps
/// that each double one make it too large to print or compare. This stops at the limit.
std::string excess_of(const Type& type);

}  // namespace keyline::row
