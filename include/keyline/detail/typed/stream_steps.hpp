#pragma once

#include <keyline/detail/typed/link.hpp>
#include <keyline/detail/typed/steps.hpp>
#include <keyline/markers.hpp>
#include <keyline/time.hpp>

#include <iterator>

// How each operator of a stream calls its function: as `step(key, value, rest...)`, where the rest is a state, an
// emitter, both or neither.
namespace keyline::detail {

/// The stream that a function's `Result` makes. Records that get a new key may come from different old ones.
template <class Result, class K, class V, Order O, Delivery D>
using StreamAfter = Stream<After<typename Parts<Result>::Key, K>, After<typename Parts<Result>::Value, V>,
                           O == Order::per_key && !IsKept<typename Parts<Result>::Key> ? Order::none : O, D>;

template <class F>
struct Mapping {
    auto operator()(const auto& key, auto& value, auto&... state) { return detail::map_value(f, key, value, state...); }

    F f;
};

template <class F>
struct OptionalMapping {
    auto operator()(const auto& key, auto& value) { return detail::map_optional(f, key, value); }

    F f;
};

template <class F>
struct Filtering {
    bool operator()(const auto& key, const auto& value, auto&... state) {
        return detail::passes(f, key, value, state...);
    }

    F f;
};

template <class F>
struct Inspecting {
    void operator()(const auto& key, const auto& value) { detail::call(f, key, value); }

    F f;
};

template <class F>
struct Consuming {
    void operator()(const auto& key, auto& value, auto&... rest) { detail::consume(f, key, value, rest...); }

    F f;
};

template <class F>
struct Keying {
    auto operator()(const auto& key, const auto& value) {
        using Key = decltype(detail::map_value(f, key, value));
        return KeyValue<Key, Kept>{detail::map_value(f, key, value), {}};
    }

    F f;
};

template <class F>
struct Stamping {
    Micros operator()(const auto& key, const auto& value) {
        using Result = std::remove_cvref_t<decltype(detail::call(f, key, value))>;
        if constexpr (is_a<Result, std::chrono::time_point> || is_a<Result, std::chrono::duration>) {
            return to_micros(detail::call(f, key, value));
        } else {
            static_assert(std::is_same_v<Result, Misuse>,
                          "keyline: a time needs a unit; return a std::chrono time point, or a duration from 1970 such "
                          "as std::chrono::milliseconds(n)");
            return 0;
        }
    }

    F f;
};

template <class F>
struct Flattening {
    /// The range may refer to the value, so the value is not moved from.
    template <class K, class V>
    using Range = decltype(detail::call(std::declval<F&>(), std::declval<const K&>(), std::declval<V&>()));

    template <class K, class V>
    static auto element() {
        if constexpr (std::ranges::input_range<Range<K, V>>) {
            return std::type_identity<std::iter_value_t<std::ranges::iterator_t<Range<K, V>>>>{};
        } else {
            static_assert(std::is_same_v<Range<K, V>, Misuse>,
                          "keyline: the function of flat_map must return a range, such as a std::vector; for at most "
                          "one record, use filter_map");
            return std::type_identity<Misuse>{};
        }
    }
    template <class K, class V>
    using Emitted = typename decltype(element<K, V>())::type;

    template <class K, class V, class T>
    void operator()(const K& key, V& value, Emitter<T>& emitter) {
        if constexpr (Container<Range<K, V>>) {  // Nothing else can see its elements.
            for (auto&& element : detail::call(f, key, value))
                emitter.emit(std::move(element));  // NOLINT(bugprone-move-forwarding-reference)
        } else if constexpr (!std::is_same_v<T, Misuse>) {
            for (auto&& element : detail::call(f, key, value)) emitter.emit(std::forward<decltype(element)>(element));
        }
    }

    F f;
};

template <class V>
struct Branched {
    std::size_t branch;
    V value;
};

/// Tags each value with the number of the first predicate that accepts it, so that none is asked twice.
template <class Predicates>
struct Branching {
    template <class V>
    Branched<V> operator()(const auto& key, V& value) {
        std::size_t branch = 0;
        std::apply(
            [&](auto&... predicate) {
                static_cast<void>(((detail::passes(predicate, key, value) || (++branch, false)) || ...));
            },
            predicates);
        return {branch, std::move(value)};
    }

    Predicates predicates;
};

template <class V>
struct OfBranch {
    std::optional<V> operator()(Branched<V>&& tagged) const {
        return tagged.branch == branch ? std::optional<V>(std::in_place, std::move(tagged.value)) : std::nullopt;
    }

    std::size_t branch;
};

template <class Made, class F>
TransformSpec transform_spec(const char* name, F f) {
    check_copyable<F>();
    TransformSpec spec{name, {}, !IsKept<typename Parts<typename Made::Result>::Key>, Made::expands, Made::is_sink};
    if constexpr (std::is_copy_constructible_v<F>)
        spec.make = factory<Logic, Made>(typename Made::Function{std::move(f)});
    return spec;
}

/// For the parts of other operators: adds a `MapLogic`, `FilterLogic` or `FilterMapLogic` of `step(key, value)`. A name
/// that is given to the result goes to the operator before it.
template <template <class...> class Kind, class K, class V, class Step>
Link add_step(const Link& input, const char* name, Step step) {
    return input.transform(transform_spec<Kind<K, V, Stateless, Step>>(name, std::move(step))).named_as(input);
}

template <class K, class V>
Link without_keys(const Link& input) {
    return add_step<MapLogic, K, V>(input, "key_by", [](const K&, const V&) { return KeyValue<NoKey, Kept>{}; });
}

}  // namespace keyline::detail
