#pragma once

#include <utility>

namespace keyline {

/// A function with what its author has promised about it. Only a `Simulator` can show a promise to be false.
template <class F, bool Commutes, bool Grows, bool IgnoresRepeats>
struct Promised {
    using Function = F;
    static constexpr bool commutes = Commutes;
    static constexpr bool grows = Grows;
    static constexpr bool ignores_repeats = IgnoresRepeats;

    F function;
};

namespace detail {

template <class F>
Promised<F, false, false, false> promised(F function) {
    return {std::move(function)};
}
template <class F, bool... Promises>
Promised<F, Promises...> promised(Promised<F, Promises...> function) {
    return function;
}

template <class F>
using PromisesOf = decltype(promised(std::declval<F>()));

/// The function without its promises.
template <class F>
using Bare = typename PromisesOf<F>::Function;
template <class F>
Bare<F> bare(F function) {
    return promised(std::move(function)).function;
}

template <class F, bool Commutes, bool Grows, bool IgnoresRepeats>
using AlsoPromised = Promised<Bare<F>, Commutes || PromisesOf<F>::commutes, Grows || PromisesOf<F>::grows,
                              IgnoresRepeats || PromisesOf<F>::ignores_repeats>;

}  // namespace detail

/// Promises that neither the order nor the grouping of the function's calls changes the result, not even by rounding.
template <class F>
detail::AlsoPromised<F, true, false, false> commutative(F function) {
    return {detail::bare(std::move(function))};
}

/// Promises that the function never makes its accumulator smaller. For `map` and `filter` of a table, it promises that
/// a greater value never gives a smaller result.
template <class F>
detail::AlsoPromised<F, false, true, false> monotone(F function) {
    return {detail::bare(std::move(function))};
}

/// Promises that a record which the function has seen before changes nothing.
template <class F>
detail::AlsoPromised<F, false, false, true> idempotent(F function) {
    return {detail::bare(std::move(function))};
}

}  // namespace keyline
