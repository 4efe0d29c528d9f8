#pragma once

#include <keyline/detail/typed/cogroup_steps.hpp>

namespace keyline {

/// Streams with keys of one type and values `V...`, whose records interleave as they come.
template <class K, Order O, Delivery D, class... V>
class Cogroup {
    using Merged = Stream<K, std::variant<V...>, O, D>;

public:
    // As for a `Stream`.
    Cogroup<K, Order::total, D, V...> sorted_by_time() const { return ordered(merged_.sorted_by_time()); }
    Cogroup<K, Order::total, D, V...> assume_ordered(std::string_view why) const {
        return ordered(merged_.assume_ordered(why));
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
                return merged_.fold(std::move(initial), each<A>(std::get<Side>(rest)...),
                                    std::get<streams + Option>(rest)...);
            }(std::make_index_sequence<streams>{}, std::make_index_sequence<sizeof...(Rest) - streams>{});
        }
    }

private:
    friend struct detail::Internals;

    explicit Cogroup(detail::Link merged) : merged_(detail::Internals::make<Merged>(std::move(merged))) {}

    static auto ordered(const auto& stream) {
        return detail::Internals::make<Cogroup<K, Order::total, D, V...>>(detail::Internals::link(stream));
    }

    template <class A, class... F>
    static auto each(F... functions) {
        return Promised<detail::FoldEach<K, A, std::variant<V...>, detail::Bare<F>...>,
                        ((detail::PromisesOf<F>::commutes) && ...), ((detail::PromisesOf<F>::grows) && ...),
                        ((detail::PromisesOf<F>::ignores_repeats) && ...)>{{{detail::bare(std::move(functions))...}}};
    }

    Merged merged_;
};

}  // namespace keyline
