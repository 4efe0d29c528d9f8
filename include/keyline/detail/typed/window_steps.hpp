#pragma once

#include <keyline/collections.hpp>
#include <keyline/detail/typed/aggregator.hpp>
#include <keyline/detail/typed/packing.hpp>
#include <keyline/detail/typed/tallied.hpp>
#include <keyline/detail/typed/window_node.hpp>

// The windows whose records are each folded once.
namespace keyline::detail {

struct AsWindowed {
    template <class T>
    static Windowed<T> of(T value, Micros start, Micros end) {
        return {Time(Duration(start)), Time(Duration(end)), std::move(value)};
    }
};

/// Like a `Fold`, but it keeps a window's records, and calls a function on them all.
template <class K, class V, class F>
struct Apply {
    using State = List<V>;
    using Value = std::remove_cvref_t<decltype(detail::call(std::declval<F&>(), std::declval<const K&>(),
                                                            std::declval<const State&>()))>;
    static constexpr bool can_merge = false;

    void add(const K&, State& records, const V& value) { records.push_back(value); }
    std::optional<Value> result(const K& key, const State& records) {
        return std::optional<Value>(std::in_place, detail::call(function, key, records));
    }

    static State start() { return {}; }
    static AutomaticEncoding<State> state_encoding(auto) { return {}; }
    template <class>
    static StateSpec window_state(auto) {
        return state_spec<K, State>(AutomaticEncoding<State>{});
    }
    static bool merges(auto) { return false; }

    F function;
};

/// As a `FilterMapLogic`, for a state that may have pages.
template <class K, class V, class S, class Step>
class PagedLogic final : public StepLogic<Step> {
public:
    using StepLogic<Step>::StepLogic;

    void bind(Pages& pages) override { pages_ = &pages; }

    void apply(Records& in, std::size_t, void* const* states, Produced& out) override {
        const UsePages use(pages_);
        const auto input = Input<K, V, S>::of(in, states);
        Filler<typename StepResult<K, V, S, Step>::value_type, true>::fill(
            in.size, out, [this, input](std::size_t row) { return input.run(this->step, row); });
    }

private:
    Pages* pages_ = nullptr;
};

/// Tumbling and hopping windows, with a result for each record. Each key and window is a key of its own.
template <class K, class V, class Folding, class Encoding>
Link running_windows(WindowNode& node, const char* name, Folding folding, const Encoding& encoding) {
    using Labelled = std::tuple<K, Micros, Micros>;
    using State = typename Folding::State;
    const auto label = [](Records& in, std::span<const Micros> starts, std::span<const Micros> ends) {
        Objects<Labelled> labels;
        labels.reserve(starts.size());
        for (std::size_t row = 0; row < starts.size(); ++row)
            labels.push_back(Labelled(key_in<K>(in, row), starts[row], ends[row]));
        in.keys = KeysOf<Labelled>::of(std::move(labels));
    };
    auto step = [folding](const Labelled& window, const V& value, State& state) mutable {
        const auto& [key, start, end] = window;
        folding.add(key, state, value);
        return std::optional(KeyValue{key, AsWindowed::of(std::move(*folding.result(key, state)), start, end)});
    };
    return node.running_results(
        label, {{name, factory<Logic, PagedLogic<Labelled, V, State, decltype(step)>>(step), true},
                state_spec<Labelled, State>(folding.state_encoding(encoding), [folding] { return folding.start(); }),
                {},
                read_keys<Labelled>});
}

template <class K, class V, class Folding, class Encoding>
Link session_windows(WindowNode& node, const char* name, Folding folding, const Encoding& encoding,
                     SessionSpec::Gives gives) {
    SessionSpec spec;
    spec.window = window_spec<K, V, AsWindowed>(name, {}, std::move(folding), encoding);
    spec.read_keys = read_keys<K>;
    spec.gives = gives;
    if constexpr (!Folding::can_merge) check_packed<V>();
    if constexpr (flaw_of<V>() == Flaw::none) {
        if (!spec.window.merges) spec.window.state.definition += " of " + definition_of<V>();
        spec.pack = [](const Records& in, ByteRows& out) {
            for (const V& value : std::span(ValuesOf<V>::in(*in.values).data(), in.size)) pack(out, value);
        };
        spec.unpack = [](const ByteRows& rows) {
            Objects<V> values;
            values.reserve(rows.size());
            for (std::size_t row = 0; row < rows.size(); ++row) values.push_back(unpack<V>(rows[row]));
            return ValuesOf<V>::of(std::move(values));
        };
    }
    return node.sessions(std::move(spec));
}

/// Also drops the state's pages.
template <class Folding, class K, class State>
auto last_result(Folding& folding, const K& key, State& state) {
    try {
        auto result = folding.result(key, state);
        if constexpr (is_a<State, List>) state.clear();
        return result;
    } catch (...) {
        if constexpr (is_a<State, List>) state.clear();
        throw;
    }
}

/// Count windows that do not overlap. The state counts the records since its window began.
template <class K, class V, class Folding, class Encoding>
Link separate_count_windows(const WindowNode& node, const char* name, Folding folding, const Encoding& encoding,
                            bool gives_updates, std::optional<Ttl> ttl) {
    using State = Tallied<typename Folding::State>;
    const auto size = static_cast<std::uint64_t>(node.counts().count);
    auto step = [folding, gives_updates, size](const K& key, const V& value,
                                               State& state) mutable -> std::optional<typename Folding::Value> {
        folding.add(key, state.value, value);
        if (++state.count < size) return gives_updates ? folding.result(key, state.value) : std::nullopt;
        // The window ends even if its result throws.
        state.count = 0;
        typename Folding::State complete = std::exchange(state.value, folding.start());
        return last_result(folding, key, complete);
    };
    StateSpec state = tallied_spec<K, Nothing>(folding.state_encoding(encoding), [folding] { return folding.start(); });
    state.definition += joined({", over ", std::to_string(size), " records"});
    return node.input().keyed({name, factory<Logic, PagedLogic<K, V, State, decltype(step)>>(step)}, std::move(state),
                              ttl, read_keys<K>, true);
}

}  // namespace keyline::detail
