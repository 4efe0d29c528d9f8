#pragma once

#include <keyline/detail/typed/marker_checks.hpp>
#include <keyline/detail/typed/state.hpp>
#include <keyline/detail/typed/steps.hpp>

// `fold`, `reduce` and `count`, apart from whether they run in a window or in a table.
namespace keyline::detail {

template <class F, class A, template <class> class... Operation>
inline constexpr bool is_one_of = ((std::is_same_v<F, Operation<void>> || std::is_same_v<F, Operation<A>>) || ...);

template <class T>
concept Integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

/// A standard operation whose result is the same in any order and grouping.
template <class F, class A, class V>
concept ExactOperation =
    Integer<A> && Integer<V> && is_one_of<F, A, std::plus, std::multiplies, std::bit_and, std::bit_or, std::bit_xor>;

template <class F, class K, class A, class V>
concept CopiesAccumulator = requires(F& f, const V& value) { f({std::declval<A>()}, value); } ||
                            requires(F& f, const K& key, const V& value) { f(key, {std::declval<A>()}, value); };

/// The function either returns the new accumulator, or returns nothing and changes it.
template <class F, class K, class A, class V>
[[gnu::always_inline]] inline void accumulate(F& f, const K& key, A& accumulator, const V& value) {
    if constexpr (!Takes<F, K, A&, const V&>) {
        static_assert(never<F>,
                      "keyline: the function must take (accumulator, value) or (key, accumulator, value); one that "
                      "merges takes no key");
    } else if constexpr (std::is_void_v<decltype(detail::call(f, key, accumulator, value))>) {
        static_assert(
            !CopiesAccumulator<F, K, A, V>,
            "keyline: the function's result would be lost; return the new accumulator, or take it by reference");
        detail::call(f, key, accumulator, value);
    } else if constexpr (std::is_arithmetic_v<A>) {
        static_assert(std::is_floating_point_v<A> ||
                          !std::is_floating_point_v<decltype(detail::call(f, key, accumulator, value))>,
                      "keyline: the accumulator is an integer, so fractions would be lost; start from 0.0");
        accumulator = static_cast<A>(detail::call(f, key, accumulator, value));
    } else {
        accumulator = detail::call(f, key, accumulator, value);
    }
}

/// In place of the function that merges two accumulators.
struct NoMerge {};

template <class A, class F, class Merge>
struct Fold {
    using Value = A;
    static constexpr bool can_merge = !std::is_same_v<Merge, NoMerge>;

    template <class K, class V>
    [[gnu::always_inline]] void add(const K& key, A& accumulator, const V& value) {
        detail::accumulate(function, key, accumulator, value);
    }
    template <class K, class V>
    [[gnu::always_inline]] void add(const K& key, std::optional<A>& accumulator, const V& value) {
        if (accumulator) return add(key, *accumulator, value);
        A first = initial;
        add(key, first, value);
        accumulator.emplace(std::move(first));
    }

    // In a window, where the core knows which states have had a record.
    using State = A;
    State start() const { return initial; }
    static auto state_encoding(auto encoding) { return encoding; }
    void merge(A& into, const A& from) { detail::accumulate(merge_function, NoKey{}, into, from); }
    template <class K>
    std::optional<A> result(const K&, const A& accumulator) {
        return std::optional<A>(std::in_place, accumulator);
    }

    template <class K, class Encoding>
    StateSpec window_state(const Encoding& encoding) const {
        return state_spec<K, A>(encoding, copies_of(initial));
    }

    /// Each part starts from `initial`, so merging is exact only if that does not count twice.
    template <class Encoding>
    bool merges([[maybe_unused]] const Encoding& encoding) {
        if constexpr (can_merge) {
            A twice = initial;
            merge(twice, initial);
            Array<char> once_bytes;
            Array<char> twice_bytes;
            encoding.write(once_bytes, initial);
            encoding.write(twice_bytes, twice);
            return stored::view(once_bytes) == stored::view(twice_bytes);
        }
        return false;
    }

    A initial;
    F function;
    Merge merge_function;
};

template <class V, class F, bool Commutes>
struct Reduce {
    using Value = V;
    using State = std::optional<V>;
    static constexpr bool can_merge = Commutes;

    template <class K>
    [[gnu::always_inline]] void add(const K& key, State& accumulator, const V& value) {
        if (accumulator)
            detail::accumulate(function, key, *accumulator, value);
        else
            accumulator.emplace(value);
    }
    void merge(State& into, const State& from) {
        if (from) add(NoKey{}, into, *from);
    }
    template <class K>
    State result(const K&, const State& accumulator) {
        return accumulator;
    }

    static State start() { return {}; }
    template <class Encoding>
    static OptionalEncoding<V, Encoding> state_encoding(Encoding encoding) {
        return {std::move(encoding)};
    }
    template <class K, class Encoding>
    StateSpec window_state(const Encoding& encoding) const {
        return state_spec<K, State>(state_encoding(encoding));
    }
    template <class Encoding>
    bool merges(const Encoding&) const {
        return Commutes;
    }

    F function;
};

inline NoMerge merge_in() { return {}; }
template <class First, class... Rest>
auto merge_in(const First& first, const Rest&... rest) {
    if constexpr (requires { requires First::commutes; })
        return first.function;
    else
        return merge_in(rest...);
}

template <class V, class A, class F, class... Options>
auto make_fold(A initial, F f, const Options&... options) {
    check_copyable<F>();
    auto function = promised(std::move(f)).function;
    using Function = decltype(function);
    if constexpr (ExactOperation<Function, A, V>) {
        return Fold<A, Function, Function>{initial, function, function};
    } else {
        return Fold<A, Function, decltype(merge_in(options...))>{std::move(initial), std::move(function),
                                                                 merge_in(options...)};
    }
}

template <class V, class F>
auto make_reduce(F f) {
    check_copyable<F>();
    auto given = promised(std::move(f));
    using Function = decltype(given.function);
    return Reduce<V, Function, decltype(given)::commutes || ExactOperation<Function, V, V>>{std::move(given.function)};
}

/// Whether a fold or a reduce by `F` suits a stream with these markers.
template <Order O, Delivery D, class A, class V, class F, class... Options>
constexpr void check_fold() {
    constexpr bool is_exact = ExactOperation<Bare<F>, A, V>;
    constexpr bool commutes = is_exact || PromisesOf<F>::commutes || (PromisesOf<Options>::commutes || ...);
    constexpr bool ignores_repeats =
        PromisesOf<F>::ignores_repeats || (is_exact && is_one_of<Bare<F>, A, std::bit_and, std::bit_or>);
    check_promises<O, D, commutes, ignores_repeats, F>();
}

struct CountOne {
    void operator()(std::uint64_t& count, const auto&) const { ++count; }
};
using Count = Fold<std::uint64_t, CountOne, std::plus<>>;

}  // namespace keyline::detail
