#pragma once

#include <keyline/detail/typed/folds.hpp>
#include <keyline/detail/typed/stream_steps.hpp>

namespace keyline {
namespace detail {

/// One stream of a variant, whose index says which of `inputs` a record is from.
template <class K, class... V>
Link cogrouped(const std::array<Link, sizeof...(V)>& inputs) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        const auto tagged = [&]<std::size_t Side>(std::integral_constant<std::size_t, Side>) {
            using Value = std::variant_alternative_t<Side, std::variant<V...>>;
            return add_step<MapLogic, K, Value>(inputs[Side], "cogroup", [](const K&, Value& value) {
                return std::variant<V...>(std::in_place_index<Side>, std::move(value));
            });
        };
        return tagged(std::integral_constant<std::size_t, 0>{})
            .merge({tagged(std::integral_constant<std::size_t, Index + 1>{})...});
    }(std::make_index_sequence<sizeof...(V) - 1>{});
}

/// Folds each alternative by its own function.
template <class K, class A, class Variant, class... F>
struct FoldEach {
    void operator()(const K& key, A& accumulator, const Variant& value) {
        [&]<std::size_t... Side>(std::index_sequence<Side...>) {
            ((value.index() == Side
                  ? detail::accumulate(std::get<Side>(functions), key, accumulator, *std::get_if<Side>(&value))
                  : void()),
             ...);
        }(std::index_sequence_for<F...>{});
    }
    void operator()(A& accumulator, const Variant& value)
        requires std::is_same_v<K, NoKey>
    {
        (*this)(NoKey{}, accumulator, value);
    }

    std::tuple<F...> functions;
};

}  // namespace detail

/// Streams with keys of one type and values `V...`, whose records interleave as they come.
template <class K, Order O, Delivery D, class... V>
class Cogroup {
    using Merged = Stream<K, std::variant<V...>, O, D>;

public:
    explicit Cogroup(detail::Link merged) : merged_(std::move(merged)) {}

    // As for a `Stream`.
    Cogroup<K, Order::total, D, V...> sorted_by_time() const {
        return Cogroup<K, Order::total, D, V...>(Merged(merged_).sorted_by_time().link());
    }
    Cogroup<K, Order::total, D, V...> assume_ordered(std::string_view why) const {
        return Cogroup<K, Order::total, D, V...>(Merged(merged_).assume_ordered(why).link());
    }

    /// As `Stream::fold`, with one function for each stream before the options. A promise holds if it is made for all.
    template <class A, class... Rest>
    auto fold(A initial, Rest... functions_and_options) const {
        constexpr std::size_t streams = sizeof...(V);
        static_assert(sizeof...(Rest) >= streams, "keyline: pass one function for each of the cogrouped streams");
        if constexpr (sizeof...(Rest) >= streams) {
            const std::tuple<Rest...> rest(std::move(functions_and_options)...);
            return [&]<std::size_t... Side, std::size_t... Option>(std::index_sequence<Side...>,
                                                                   std::index_sequence<Option...>) {
                return Merged(merged_).fold(std::move(initial), each<A>(std::get<Side>(rest)...),
                                            std::get<streams + Option>(rest)...);
            }(std::make_index_sequence<streams>{}, std::make_index_sequence<sizeof...(Rest) - streams>{});
        }
    }

private:
    template <class A, class... F>
    static auto each(F... functions) {
        return Promised<detail::FoldEach<K, A, std::variant<V...>, detail::Bare<F>...>,
                        ((detail::PromisesOf<F>::commutes) && ...), ((detail::PromisesOf<F>::grows) && ...),
                        ((detail::PromisesOf<F>::ignores_repeats) && ...)>{{{detail::bare(std::move(functions))...}}};
    }

    detail::Link merged_;
};

}  // namespace keyline
