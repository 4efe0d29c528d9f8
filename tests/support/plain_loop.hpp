#pragma once

#include "support/program.hpp"

namespace keyline::testing {

/// Runs the program one record at a time, with none of the engine's code, and sets bad records aside.
Outputs plain_loop(const Program& program);

}  // namespace keyline::testing
