#pragma once

#include "row/vector.hpp"

#include <string>

/// Values as state holds them. Unlike a canonical key, this keeps the sign of a zero and the parts of an interval.
namespace keyline::job {

/// A float's bits, with all NaNs alike.
inline std::uint64_t float_bits(double value) {
    return std::bit_cast<std::uint64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value);
}

/// Appends at least one byte.
void store_value(const row::Vector& values, std::size_t row, Array<char>& out);

/// A state that is one stored value. It is empty until it is given one.
using StoredRow = std::string;

std::shared_ptr<const StateType> stored_row_type();

/// The values of such states, with null for an empty one. The result owns its text.
row::VectorPtr load_rows(const row::Type& type, std::span<void* const> states);

}  // namespace keyline::job
