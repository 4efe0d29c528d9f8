#pragma once

#include <cstddef>

/// What the process may use, by its affinity and the limits of its control groups.
namespace keyline::runtime {

unsigned allowed_cores();
std::size_t allowed_memory();

}  // namespace keyline::runtime
