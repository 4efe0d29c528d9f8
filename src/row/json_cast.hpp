#pragma once

#include "row/number_text.hpp"

namespace keyline::row {

/// Converts a vector of JSON texts (of kind `json` or `string`) to `type`, by the rules of the JSON format. To `json`,
/// that checks and minifies them. A row that does not convert is null, and is appended to `failures`.
VectorPtr from_json(const Vector& texts, const Type& type, Loss loss, Failures& failures);

}  // namespace keyline::row
