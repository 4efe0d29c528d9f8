#pragma once

#include <keyline/detail/graph.hpp>
#include <keyline/time.hpp>

// The arguments of joins and lookups.
namespace keyline {

/// Which records of two streams may pair.
struct Within {
    std::optional<detail::JoinRange> range;
};

/// The other record's time lies at most `before` before this one's, and at most `after` after it.
constexpr Within within(Duration before, Duration after) { return {detail::JoinRange{before.count(), after.count()}}; }
constexpr Within within(Duration apart) { return within(apart, apart); }
/// Any two. They need no times, and are kept until input ends or their key expires.
inline constexpr Within forever{};

template <class F>
struct On {
    F function;
};

/// `f(value)` or `f(key, value)` returns the key of the other table, or an optional of it.
template <class F>
On<F> on(F f) {
    return {std::move(f)};
}

}  // namespace keyline
