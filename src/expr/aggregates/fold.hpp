#pragma once

#include "expr/aggregates/removable_fold.hpp"

namespace keyline::expr {

/// Makes an `Aggregate` of a fold that has, besides what `FoldParts` asks for,
///
///     void add(State&, In...) const;                  // For a row in which no argument is null.
///     Out result(Cell or Risky, const State&) const;
///     removable::Pointer removable() const;           // Unless it is a fold for `RemovableFold` too.
///
/// and, where they apply:
///
///     void merge(State&, const State&) const;         // If that is exact, and the order does not matter.
///     void save(const State&, Array<char>&, In...) const;      // If less than the whole state will undo an `add`.
///     void restore(State&, packed::Source&, In...) const;
template <class Fold, class Context, class... In>
class FoldAggregate final : public FoldParts<Fold, Aggregate, In...> {
    using Base = FoldParts<Fold, Aggregate, In...>;
    using State = typename Fold::State;
    using Base::fold_;
    using Base::owns_memory;
    using Base::with_columns;

    static constexpr bool merges = requires { &Fold::merge; };
    static constexpr bool saves = requires { &Fold::save; };

public:
    explicit FoldAggregate(Fold fold)
        : Base(std::move(fold), {sizeof(State), owns_memory, merges, std::is_same_v<Context, Risky>}) {}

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
                    this->decode(saved, &state);
                }
            }
        });
    }

    removable::Pointer removable() const override {
        if constexpr (requires { &Fold::move; }) {
            return removable::of_fold(fold_);
        } else {
            return fold_.removable();
        }
    }

private:
    void save(const State& state, ByteRows& saved, [[maybe_unused]] In... in) const {
        if constexpr (saves) {
            fold_.save(state, saved.bytes(), in...);
        } else {
            this->encode(&state, saved.bytes());
        }
        saved.end_row();
    }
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
