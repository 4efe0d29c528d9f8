#pragma once

#include "expr/aggregates/aggregate.hpp"
#include "expr/aggregates/state_parts.hpp"

#include <tuple>

namespace keyline::expr {

/// What follows for an `Accumulator` from the parts of a fold's state. A fold is a class that deals with one state and
/// one row, and has
///
///     struct State;                                   // Of the parts in state_parts.hpp.
///     static auto parts(auto& state);                 // A `std::tie` of them, in the order they are encoded.
///     bool is_sound(const State&) const;              // Only if decoded bytes could lead it astray.
template <class Fold, class Base, class... In>
class FoldParts : public Base {
protected:
    using State = typename Fold::State;
    using Parts = decltype(Fold::parts(std::declval<State&>()));

    template <class... Part>
    static constexpr bool any_owns_memory(std::tuple<Part&...>*) {
        return (OwnsMemory<Part> || ...);
    }
    static constexpr bool owns_memory = any_owns_memory(static_cast<Parts*>(nullptr));
    static_assert(alignof(State) == 8 && std::is_trivially_copyable_v<State>);

    FoldParts(Fold fold, Accumulator::Traits traits) : Base(traits), fold_(std::move(fold)) {}

    template <class Body>
    static auto with_columns(const Feed& feed, const Body& body) {
        return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
            return body(feed.arguments[Index]->template values<In>().data()...);
        }(std::index_sequence_for<In...>());
    }

    Fold fold_;

public:
    void encode(const void* state, Array<char>& out) const final {
        std::apply([&](const auto&... part) { (encode_part(part, out), ...); },
                   Fold::parts(*static_cast<const State*>(state)));
    }

    void decode(packed::Source& in, void* state) const final {
        std::apply([&](auto&... part) { (decode_part(in, part), ...); }, Fold::parts(*static_cast<State*>(state)));
        if constexpr (requires { &Fold::is_sound; }) {
            if (!fold_.is_sound(*static_cast<State*>(state))) packed::throw_malformed();
        }
    }

    std::size_t heap_bytes(const void* state) const final {
        return std::apply([](const auto&... part) { return (heap_bytes_of(part) + ...); },
                          Fold::parts(*static_cast<const State*>(state)));
    }

    void discard(const void* state, Pages& pages) const final {
        std::apply([&](const auto&... part) { (discard_part(part, pages), ...); },
                   Fold::parts(*static_cast<const State*>(state)));
    }

    void destroy(void* state) const final {
        std::apply([](auto&... part) { (release_part(part), ...); }, Fold::parts(*static_cast<State*>(state)));
    }
};

}  // namespace keyline::expr
