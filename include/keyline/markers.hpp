#pragma once

#include <cstdint>

// What the type of a handle says about its records.
namespace keyline {

/// Which records come in the same order on every run. Each promises all that the later ones do.
enum class Order : std::uint8_t {
    total,    ///< All of them, as from one partition. It survives a change of key.
    per_key,  ///< Those of each key, as from a keyed topic.
    none,     ///< As after a merge, or a change of key of `per_key`.
};

enum class Delivery : std::uint8_t {
    exactly_once,
    at_least_once,  ///< A record may come again, as from a sender that retries.
};

/// What may still happen to the entries of a table. Each bound promises all that the later ones do.
enum class Bound : std::uint8_t {
    bounded,          ///< Keys and values are fixed.
    bounded_value,    ///< Keys appear, and a value is fixed once it is there.
    monotonic_value,  ///< Keys appear, and values only grow.
    monotonic_keys,   ///< Keys appear, and values change.
    unbounded,        ///< Keys appear and vanish, and values change.
};

template <class K, class V, Order O = Order::total, Delivery D = Delivery::exactly_once>
class Stream;

template <class K, class V, Bound B>
class KeyedSingleton;

namespace detail {

template <class Marker, class... More>
constexpr Marker weakest(Marker marker, More... more) {
    ((marker = more > marker ? more : marker), ...);
    return marker;
}

}  // namespace detail
}  // namespace keyline
