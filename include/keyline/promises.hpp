#pragma once

#include <utility>

namespace keyline {

/// A function with what its author has promised about it. Nothing checks the promises.
template <class F, bool Commutes, bool Grows>
struct Promised {
    static constexpr bool commutes = Commutes;
    static constexpr bool grows = Grows;

    F function;
};

namespace detail {

template <class F>
Promised<F, false, false> promised(F function) {
    return {std::move(function)};
}
template <class F, bool Commutes, bool Grows>
Promised<F, Commutes, Grows> promised(Promised<F, Commutes, Grows> function) {
    return function;
}

}  // namespace detail

/// Promises that neither the order nor the grouping of the function's calls changes the result, not even by rounding.
template <class F>
auto commutative(F function) {
    auto inner = detail::promised(std::move(function));
    return Promised<decltype(inner.function), true, decltype(inner)::grows>{std::move(inner.function)};
}

/// Promises that the function never makes its accumulator smaller.
template <class F>
auto monotone(F function) {
    auto inner = detail::promised(std::move(function));
    return Promised<decltype(inner.function), decltype(inner)::commutes, true>{std::move(inner.function)};
}

}  // namespace keyline
