#pragma once

#include <keyline/detail/typed/folds.hpp>

namespace keyline::detail {

/// Lets the `List`s and `Map`s of an operator's states reach its pages, for as long as this lives on the thread.
class UsePages {
public:
    explicit UsePages(Pages* pages);
    UsePages(const UsePages&) = delete;
    UsePages& operator=(const UsePages&) = delete;
    ~UsePages();

private:
    Pages* before_;
};

/// A window of `Folding`, which is like a `Fold`. `Wrap::of(value, start, end)` makes each result.
template <class K, class V, class Folding, class Wrap>
class FoldAggregator final : public Aggregator {
public:
    explicit FoldAggregator(const Folding& folding) : folding_(folding) {}

    void bind(Pages& pages) override { pages_ = &pages; }

    void add(const Records& in, Rows rows, void* const* states, Failures& failures) override {
        const UsePages use(pages_);
        const auto input = Input<K, V>::of(in);
        const std::uint32_t* const row_of = rows.data();
        each_row(rows.size(), failures, [&](std::size_t i) {
            State& state = *static_cast<State*>(states[i]);
            all_or_nothing(state, [&] { folding_.add(input.key(row_of[i]), state, input.values[row_of[i]]); });
        });
    }

    void merge([[maybe_unused]] std::span<void* const> into, [[maybe_unused]] const void* const* from) override {
        if constexpr (Folding::can_merge) {
            for (std::size_t i = 0; i < into.size(); ++i)
                folding_.merge(*static_cast<State*>(into[i]), *static_cast<const State*>(from[i]));
        }
    }

    void merge_runs([[maybe_unused]] std::span<const StateRun> runs) override {
        if constexpr (Folding::can_merge) {
            for (const StateRun& run : runs) {
                // A flat state can stay in a register.
                std::conditional_t<Flat<State>, State, State&> merged = *static_cast<State*>(run.into);
                for (const State& state : std::span(static_cast<const State*>(run.first), run.count))
                    folding_.merge(merged, state);
                if constexpr (Flat<State>) new (run.into) State(merged);
            }
        }
    }

    void results(const Groups& groups, Produced& out) override {
        const UsePages use(pages_);
        Filler<Result, true>::fill(groups.keys.size(), out, [&](std::size_t row) -> std::optional<Result> {
            if (!groups.gone.empty() && groups.gone[row] != 0) return std::nullopt;
            K key = key_at<K>(groups.keys, row);
            auto value = folding_.result(key, *static_cast<const State*>(groups.states[row]));
            if (!value) return std::nullopt;
            return Result{std::move(key), Wrap::of(std::move(*value), groups.starts[row], groups.ends[row])};
        });
    }

private:
    using State = typename Folding::State;
    using Result = KeyValue<K, decltype(Wrap::of(std::declval<typename Folding::Value>(), 0, 0))>;

    Folding folding_;
    Pages* pages_ = nullptr;
};

template <class K, class V, class Wrap, class Folding, class Encoding>
WindowSpec window_spec(std::string name, Windows windows, Folding folding, const Encoding& encoding) {
    StateSpec state = folding.template window_state<K>(encoding);
    const bool merges = folding.merges(encoding);
    return {std::move(name), std::move(windows),
            factory<Aggregator, FoldAggregator<K, V, Folding, Wrap>>(std::move(folding)), std::move(state), merges};
}

}  // namespace keyline::detail
