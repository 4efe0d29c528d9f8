#pragma once

#include <keyline/detail/typed/folds.hpp>
#include <keyline/detail/typed/stream_steps.hpp>

namespace keyline::detail {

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

}  // namespace keyline::detail
