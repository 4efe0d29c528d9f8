#pragma once

#include <cstdint>
#include <string_view>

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

/// For an operator that sees order and repeats whatever its function does. `Use` tells its uses apart, so that each
/// gets a message.
template <Order O, Delivery D, class Use>
constexpr void check_markers() {
    static_assert(O != Order::none,
                  "keyline: this operator depends on the order of records, and the stream has Order::none; call "
                  "sorted_by_time() or assume_ordered(why) first");
    static_assert(O == Order::none || D == Delivery::exactly_once,
                  "keyline: this operator would see repeats, as the stream has Delivery::at_least_once; call "
                  "deduplicate(id, horizon) or assume_exactly_once(why) first");
}

/// For an operator that sees order and repeats only through its function.
template <Order O, Delivery D, bool Commutes, bool IsIdempotent, class Use>
constexpr void check_promises() {
    constexpr bool suits_order = Commutes || O != Order::none;
    static_assert(suits_order,
                  "keyline: the result may depend on the order of records, and the stream has Order::none; promise "
                  "kl::commutative(f), or call sorted_by_time() or assume_ordered(why) first");
    static_assert(!suits_order || IsIdempotent || D == Delivery::exactly_once,
                  "keyline: a repeat may change the result, and the stream has Delivery::at_least_once; promise "
                  "kl::idempotent(f), or call deduplicate(id, horizon) or assume_exactly_once(why) first");
}

/// Throws `Error` if `why` is empty.
void require_reason(std::string_view why);

}  // namespace detail
}  // namespace keyline
