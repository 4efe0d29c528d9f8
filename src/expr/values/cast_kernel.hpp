#pragma once

#include "expr/kernel.hpp"

#include <optional>

namespace keyline::expr {

/// Empty if there is no such cast. With `or_null`, what would fail is null instead.
std::optional<Kernel> cast_kernel(const Type& from, const Type& to, bool or_null);

/// The same between types that are neither lists, records nor json. It is `cast_kernel`'s base case.
std::optional<Kernel> scalar_cast_kernel(const Type& from, const Type& to);

/// Any value as JSON. Unlike in a cast, a string is not parsed but quoted.
VectorPtr to_json(const Call& call);

}  // namespace keyline::expr
