#pragma once

#include "library/support.hpp"

#include <numeric>

namespace keyline::testing {

using Number = std::uint64_t;

inline std::vector<Number> numbers_below(Number count) {
    std::vector<Number> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

/// Gives a running job half a minute for it.
inline bool comes_true(const std::function<bool()>& condition) {
    for (int looks = 0; looks < 30'000 && !condition(); ++looks) std::this_thread::sleep_for(1ms);
    return condition();
}

}  // namespace keyline::testing
