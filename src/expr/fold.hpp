#pragma once

#include "expr/aggregate.hpp"
#include "expr/state_parts.hpp"

#include <tuple>

namespace keyline::expr {

/// Makes an `Aggregate` of a fold: a class that deals with one state and one row. It has
///
///     struct State;                                   // Of the parts in state_parts.hpp.
///     static auto parts(auto& state);                 // A `std::tie` of them, in the order they are encoded.
///     void add(State&, In...) const;                  // For a row in which no argument is null.
///     Out result(Cell or Risky, const State&) const;
///
/// and, where they apply:
///
///     void merge(State&, const State&) const;         // If that is exact, and the order does not matter.
///     bool is_sound(const State&) const;              // If decoded bytes could lead `add` or `result` astray.
///     void save(const State&, Array<char>&, In...) const;      // If less than the whole state will undo an `add`.
///     void restore(State&, packed::Source&, In...) const;
template <class Fold, class Context, class... In>
class FoldAggregate final : public Aggregate {
    using State = typename Fold::State;
    using Parts = decltype(Fold::parts(std::declval<State&>()));

    template <class... Part>
    static constexpr bool has_bytes(std::tuple<Part...>*) {
        return (std::is_same_v<Part, Bytes&> || ...);
    }
    static constexpr bool owns_memory = has_bytes(static_cast<Parts*>(nullptr));
    static constexpr bool merges = requires { &Fold::merge; };
    static constexpr bool saves = requires { &Fold::save; };
    static_assert(alignof(State) == 8 && std::is_trivially_copyable_v<State>);

public:
    explicit FoldAggregate(Fold fold)
        : Aggregate({sizeof(State), owns_memory, merges, std::is_same_v<Context, Risky>}), fold_(std::move(fold)) {}

    void add(const Feed& feed, Rows rows, States states) const override {
        with_columns(feed, [&fold = fold_, rows, states, skipped = feed.skipped](const In*... in) {
            if (skipped == nullptr) {
                for (std::size_t i = 0; i < rows.size(); ++i) fold.add(states.at<State>(i), in[rows[i]]...);
                return;
            }
            for (std::size_t i = 0; i < rows.size(); ++i) {
                if (skipped[rows[i]] == 0) fold.add(states.at<State>(i), in[rows[i]]...);
            }
        });
    }

    void merge([[maybe_unused]] States into, [[maybe_unused]] States from,
               [[maybe_unused]] std::size_t size) const override {
        if constexpr (merges) {
            for (std::size_t i = 0; i < size; ++i) fold_.merge(into.at<State>(i), from.at<State>(i));
        }
    }

    VectorPtr results(States states, const Call& call) const override {
        return each_row(call,
                        [this, states](Context cell) { return fold_.result(cell, states.at<State>(cell.row())); });
    }

    VectorPtr add_running(const Feed& feed, States states, Journal* journal, const Call& call) const override {
        const std::uint8_t* const skipped = feed.skipped;
        if (journal != nullptr && skipped != nullptr) journal->skipped.append({skipped, feed.size});
        if (journal != nullptr && !owns_memory) journal->copies.resize(feed.size * sizeof(State));
        char* const copies = journal != nullptr ? journal->copies.data() : nullptr;
        return with_columns(feed, [&](const In*... in) {
            return each_row(call, [=, this](Context cell) {
                const std::size_t row = cell.row();
                State& state = states.at<State>(row);
                if constexpr (owns_memory) {
                    if (journal != nullptr) save(state, journal->saved, in[row]...);
                } else if (copies != nullptr) {
                    std::memcpy(copies + row * sizeof(State), &state, sizeof(State));
                }
                if (skipped == nullptr || skipped[row] == 0) fold_.add(state, in[row]...);
                return fold_.result(cell, state);
            });
        });
    }

    void undo(const Feed& feed, States states, const Journal& journal, std::size_t first) const override {
        with_columns(feed, [&]([[maybe_unused]] const In*... in) {
            for (std::size_t row = feed.size; row-- > first;) {
                if (!journal.was_added(row)) continue;
                State& state = states.at<State>(row);
                if constexpr (!owns_memory) {
                    std::memcpy(&state, journal.copies.data() + row * sizeof(State), sizeof(State));
                } else if constexpr (packed::Source saved{journal.saved[row]}; saves) {
                    fold_.restore(state, saved, in[row]...);
                } else {
                    decode(saved, &state);
                }
            }
        });
    }

    void encode(const void* state, Array<char>& out) const override {
        std::apply([&](const auto&... part) { (encode_part(part, out), ...); },
                   Fold::parts(*static_cast<const State*>(state)));
    }

    void decode(packed::Source& in, void* state) const override {
        std::apply([&](auto&... part) { (decode_part(in, part), ...); }, Fold::parts(*static_cast<State*>(state)));
        if constexpr (requires { &Fold::is_sound; }) {
            if (!fold_.is_sound(*static_cast<State*>(state))) packed::throw_malformed();
        }
    }

    std::size_t heap_bytes(const void* state) const override {
        return std::apply([](const auto&... part) { return (heap_bytes_of(part) + ...); },
                          Fold::parts(*static_cast<const State*>(state)));
    }

    void destroy(void* state) const override {
        std::apply([](auto&... part) { (release_part(part), ...); }, Fold::parts(*static_cast<State*>(state)));
    }

private:
    template <class Body>
    static auto with_columns(const Feed& feed, const Body& body) {
        return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
            return body(feed.arguments[Index]->template values<In>().data()...);
        }(std::index_sequence_for<In...>());
    }

    void save(const State& state, ByteRows& saved, [[maybe_unused]] In... in) const {
        if constexpr (saves) {
            fold_.save(state, saved.bytes(), in...);
        } else {
            encode(&state, saved.bytes());
        }
        saved.end_row();
    }

    Fold fold_;
};

template <class Fold, class Adder, class Ender, class State, class Context, class Out, class... In>
FoldAggregate<Fold, Context, In...> aggregate_for(void (Adder::*)(State&, In...) const,
                                                  Out (Ender::*)(Context, const State&) const);

/// Makes `fold` the aggregate of a binding.
template <class Fold>
void use_fold(Binding& binding, Fold fold = {}) {
    binding.aggregate = std::make_shared<decltype(aggregate_for<Fold>(&Fold::add, &Fold::result))>(std::move(fold));
}

}  // namespace keyline::expr
