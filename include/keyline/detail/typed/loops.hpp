#pragma once

#include <keyline/detail/typed/call.hpp>
#include <keyline/detail/typed/output.hpp>

// The loops over a batch, into which a user's function is inlined.
namespace keyline::detail {

/// An object that is not flat may point into itself, as a short string does, so it is not reached by one pointer only.
template <class T>
using Unaliased = std::conditional_t<Flat<T>, T* __restrict, T*>;

/// The state type of a step that has none.
struct Stateless {};

/// Runs `body` on each row. A row for which it throws is a failure, and the loop starts again after it.
template <class Body>
[[gnu::always_inline]] inline void each_row(std::size_t size, Failures& failures, Body body) {
    for (std::size_t row = 0; row < size; ++row) {
        try {
            for (; row < size; ++row) body(row);
        } catch (...) {
            note_failure(failures, row);
        }
    }
}

/// Typed access to a batch and to its rows' states.
template <class K, class V, class S = Stateless>
struct Input {
    static Input of(const Records& in, void* const* states = nullptr) {
        if constexpr (std::is_same_v<K, NoKey>)
            return {nullptr, ValuesOf<V>::in(*in.values).data(), states};
        else
            return {KeysOf<K>::in(*in.keys).data(), ValuesOf<V>::in(*in.values).data(), states};
    }

    [[gnu::always_inline]] const K& key([[maybe_unused]] std::size_t row) const {
        if constexpr (std::is_same_v<K, NoKey>)
            return no_key;
        else
            return keys[row];
    }

    /// Calls `step(key, value, state, extra...)`, without the state if there is none.
    template <class Step, class... Extra>
    [[gnu::always_inline]] auto run(Step& step, std::size_t row, Extra&... extra) const {
        if constexpr (std::is_same_v<S, Stateless>) {
            return step(key(row), values[row], extra...);
        } else {
            S& state = *static_cast<S*>(states[row]);
            return all_or_nothing(state, [&] { return step(key(row), values[row], state, extra...); });
        }
    }

    static constexpr NoKey no_key{};

    const K* keys;
    V* values;
    void* const* states;
};

/// Counts in a register, and tells the columns even if the loop ends by an exception.
template <class Result>
struct Tally {
    ~Tally() {
        if constexpr (!IsKept<typename Parts<Result>::Key>) output.keys.set_size(count);
        if constexpr (!IsKept<typename Parts<Result>::Value>) output.values.set_size(count);
    }

    Output<Result>& output;
    std::size_t count = 0;
};

/// Fills `out` with `make(row)` for each row. If it is `Optional`, a row may give nothing.
template <class Result, bool Optional>
class Filler {
public:
    template <class Make>
    [[gnu::always_inline]] static void fill(std::size_t size, Produced& out, Make make) {
        Output<Result> output;
        output.reserve(size);
        if constexpr (Optional) out.rows.emplace(size);
        const std::size_t count = loop(size, output, output.keys.data(), output.values.data(),
                                       Optional ? out.rows->data() : nullptr, out.failures, make);
        if constexpr (Optional) out.rows->resize(count);
        output.finish(out);
    }

private:
    using Key = typename Parts<Result>::Key;
    using Value = typename Parts<Result>::Value;

    template <class Make>
    static std::size_t loop(std::size_t size, Output<Result>& output, Unaliased<Key> keys, Unaliased<Value> values,
                            [[maybe_unused]] std::uint32_t* __restrict rows, Failures& failures, Make make) {
        Tally<Result> tally{output};
        const auto place = [&](Result& result) {
            if constexpr (!IsKept<Key>) new (keys + tally.count) Key(Parts<Result>::key(result));
            if constexpr (!IsKept<Value>) new (values + tally.count) Value(Parts<Result>::value(result));
            ++tally.count;
        };
        each_row(size, failures, [&](std::size_t row) {
            auto result = make(row);
            if constexpr (!Optional) {
                place(result);
            } else if (result) {
                rows[tally.count] = static_cast<std::uint32_t>(row);
                place(*result);
            }
        });
        return tally.count;
    }
};

}  // namespace keyline::detail
