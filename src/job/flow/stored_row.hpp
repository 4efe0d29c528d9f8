#pragma once

#include "row/vector.hpp"

/// A state that is one value of any type, or none. It starts with none.
namespace keyline::job::stored_row {

std::shared_ptr<const StateType> type();

bool has_value(const void* state);
/// `scratch` only saves allocations.
void set(void* state, const row::Vector& values, std::size_t row, Array<char>& scratch);
void clear(void* state);

/// The states' values, with null for one that has none. The result owns its text.
row::VectorPtr load(const row::Type& type, std::span<void* const> states);

}  // namespace keyline::job::stored_row
