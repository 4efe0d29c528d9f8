#pragma once

#include <keyline/detail/typed/shape.hpp>
#include <keyline/key_value.hpp>

#include <cstring>
#include <functional>

// How a user's function is called. A function is only ever probed with the arguments that it would get, and the forms
// differ in their number, so the body of a generic lambda never sees a wrong type.
namespace keyline::detail {

/// The result of a call that has been refused. It passes the later checks, so that a misuse gets one message.
struct Misuse {
    explicit operator bool() const { return false; }
};

template <class F, class K, class... Arguments>
concept TakesKey = !std::is_invocable_v<F&, Arguments...> && !std::is_same_v<K, NoKey> &&
                   std::is_invocable_v<F&, const K&, Arguments...>;

template <class F, class K, class... Arguments>
concept Takes = std::is_invocable_v<F&, Arguments...> || TakesKey<F, K, Arguments...>;

/// Calls `f(arguments...)` or `f(key, arguments...)`.
template <class F, class K, class... Arguments>
[[gnu::always_inline]] inline decltype(auto) call(F& f, [[maybe_unused]] const K& key, Arguments&&... arguments) {
    if constexpr (std::is_invocable_v<F&, Arguments...>) {
        return std::invoke(f, std::forward<Arguments>(arguments)...);
    } else if constexpr (TakesKey<F, K, Arguments...>) {
        return std::invoke(f, key, std::forward<Arguments>(arguments)...);
    } else if constexpr (std::is_same_v<K, NoKey>) {
        static_assert(
            never<F>,
            "keyline: the function must take (value), then any state and emitter by reference; there is no key here to "
            "take, unless key_by sets one first");
        return Misuse{};
    } else {
        static_assert(never<F>,
                      "keyline: the function must take (value) or (key, value), then any state and emitter by "
                      "reference; take the "
                      "key by value or as const");
        return Misuse{};
    }
}

/// The same for a value that nothing reads afterwards, which the function may therefore change or move from.
template <class F, class K, class V, class... Rest>
[[gnu::always_inline]] inline decltype(auto) consume(F& f, const K& key, V& value, Rest&... rest) {
    if constexpr (Takes<F, K, V&&, Rest&...>)
        return detail::call(f, key, std::move(value), rest...);
    else
        return detail::call(f, key, value, rest...);
}

/// The result of a function that has to have one.
template <class F, class K, class V, class... Rest>
[[gnu::always_inline]] inline auto map_value(F& f, const K& key, V& value, Rest&... rest) {
    if constexpr (std::is_void_v<decltype(detail::consume(f, key, value, rest...))>) {
        static_assert(never<F>,
                      "keyline: the function returns nothing; return the new value, or use inspect or for_each");
        return Misuse{};
    } else {
        return detail::consume(f, key, value, rest...);
    }
}

template <class F, class K, class V>
[[gnu::always_inline]] inline auto map_optional(F& f, const K& key, V& value) {
    using Result = decltype(detail::map_value(f, key, value));
    if constexpr (is_a<Result, std::optional>) {
        return detail::map_value(f, key, value);
    } else {
        static_assert(std::is_same_v<Result, Misuse>,
                      "keyline: the function of filter_map must return a std::optional; otherwise use map");
        return std::optional<Misuse>();
    }
}

template <class F, class K, class V, class... Rest>
[[gnu::always_inline]] inline bool passes(F& f, const K& key, const V& value, Rest&... rest) {
    constexpr bool decides = std::is_constructible_v<bool, decltype(detail::call(f, key, value, rest...))>;
    static_assert(decides,
                  "keyline: the function must return whether the record passes; to change records too, use filter_map");
    if constexpr (decides)
        return static_cast<bool>(detail::call(f, key, value, rest...));
    else
        return false;
}

/// Whether the function takes a copy of the state, so that its changes would be lost. Braces deduce nothing, so they
/// pass over a generic parameter.
template <class F, class K, class V, class S, class... Rest>
concept CopiesState = requires(F& f, V& value, Rest&... rest) {
    f(value, {std::declval<S>()}, rest...);
} || requires(F& f, const K& key, V& value, Rest&... rest) { f(key, value, {std::declval<S>()}, rest...); };

template <class F, class K, class V, class S, class... Rest>
constexpr void check_takes_state() {
    static_assert(!CopiesState<F, K, V, S, Rest...>,
                  "keyline: the function could not change the state; take it as State&");
}

template <class F>
constexpr void check_copyable() {
    static_assert(std::is_copy_constructible_v<F>,
                  "keyline: each shard gets a copy of the function; capture what cannot be copied by reference or in a "
                  "std::shared_ptr");
}

/// Runs `update`, and if it throws, puts a flat state back as it was. Where the compiler sees that nothing throws, the
/// copy costs nothing.
template <class S, class Update>
[[gnu::always_inline]] inline decltype(auto) all_or_nothing([[maybe_unused]] S& state, Update update) {
    if constexpr (Flat<S>) {
        const S before = state;
        try {
            return update();
        } catch (...) {
            new (&state) S(before);
            throw;
        }
    } else {
        return update();
    }
}

template <class Result, class... Parameters>
auto last_parameter(std::function<Result(Parameters...)>)
    -> std::remove_reference_t<std::tuple_element_t<sizeof...(Parameters) - 1, std::tuple<Parameters...>>>*;

/// What a function emits: `Given` unless that is `void`, and else what its last parameter says.
template <class Given, class F>
auto emitted_by() {
    if constexpr (!std::is_void_v<Given>) {
        return std::type_identity<Given>{};
    } else if constexpr (requires(F f) {
                             typename std::remove_pointer_t<decltype(last_parameter(std::function{f}))>::Emitted;
                         }) {
        return std::type_identity<
            typename std::remove_pointer_t<decltype(last_parameter(std::function{std::declval<F>()}))>::Emitted>{};
    } else {
        static_assert(
            never<F>,
            "keyline: what the function emits is not known; end its parameters with kl::Emitter<T>& (in process, "
            "kl::Context<T>&) and use no auto, or give T as a template argument");
        return std::type_identity<Misuse>{};
    }
}
template <class Given, class F>
using EmittedBy = typename decltype(emitted_by<Given, F>())::type;

}  // namespace keyline::detail
