#pragma once

#include "expr/kernel.hpp"

/// For functions that repeat one argument as often as another says, and so could square the size of a record.
namespace keyline::expr {

inline constexpr std::size_t most_made_bytes = 64 << 20;

inline Text fail_as_too_long(Risky cell) { return cell.fail("the string would be over the limit of 64 MiB"); }

}  // namespace keyline::expr
