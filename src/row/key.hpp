#pragma once

#include "row/vector.hpp"

namespace keyline::row {

/// Appends one value's canonical bytes. They are equal when the values are, and sort as the values do, with null last.
void write_key(const Vector& values, std::size_t row, Array<char>& out);

/// Appends each value's canonical bytes to `out` as a row.
void write_keys(const Vector& values, ByteRows& out);

/// The values whose canonical bytes these are. The result owns its text.
VectorPtr read_keys(const Type& type, std::span<const std::string_view> keys);

}  // namespace keyline::row
