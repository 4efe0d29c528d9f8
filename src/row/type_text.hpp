#pragma once

#include "row/type.hpp"

namespace keyline::row {

/// The scalar type that a job file writes as `int`, `decimal(10,2)`, `timestamp(ms)` or `date('%d.%m.%Y')`, in any
/// case. Empty if the text does not start with a built-in type's name. Throws `Error` if its parameters are wrong.
std::optional<Type> parse_type(std::string_view text);

/// The names that `parse_type` knows, to suggest from.
std::vector<std::string> type_names();

/// As `Type::to_string`, with the unit or pattern of a date or timestamp.
std::string spell_type(const Type& type);

}  // namespace keyline::row
