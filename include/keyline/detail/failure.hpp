#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace keyline::detail {

/// Why one row of a batch is a bad record.
struct Failure {
    std::uint32_t row = 0;
    std::string reason;
};

/// The bad rows of a batch, in row order, each at most once.
using Failures = std::vector<Failure>;

}  // namespace keyline::detail
