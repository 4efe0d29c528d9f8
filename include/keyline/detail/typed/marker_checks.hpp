#pragma once

#include <keyline/markers.hpp>
#include <keyline/promises.hpp>

#include <string_view>

// Whether a stream's markers suit an operator.
namespace keyline::detail {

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

/// The same, by what has been promised of `F`.
template <Order O, Delivery D, class F>
constexpr void check_promised() {
    check_promises<O, D, PromisesOf<F>::commutes, PromisesOf<F>::ignores_repeats, F>();
}

/// Throws `Error` if `why` is empty.
void require_reason(std::string_view why);

}  // namespace keyline::detail
