#pragma once

#include <keyline/async.hpp>
#include <keyline/detail/embedding.hpp>
#include <keyline/detail/typed/steps.hpp>

namespace keyline::detail {

/// Whether a parameter would be bound to a converted copy, which is gone by the time that a task runs.
template <class Parameter, class Argument>
concept Dangles = std::is_reference_v<Parameter> && !std::is_convertible_v<Argument*, std::add_pointer_t<Parameter>>;

template <class K, class V, class Result, class Value>
auto dangles_in(std::function<Result(Value)>) -> std::bool_constant<Dangles<Value, V>>;
template <class K, class V, class Result, class Key, class Value>
auto dangles_in(std::function<Result(Key, Value)>) -> std::bool_constant<(Dangles<Key, K> || Dangles<Value, V>)>;

template <class K, class V, class F>
auto awaited_from() {
    using Called = decltype(detail::consume(std::declval<F&>(), std::declval<const K&>(), std::declval<V&>()));
    if constexpr (!requires { typename Called::IsTask; }) {
        static_assert(std::is_same_v<Called, Misuse>,
                      "keyline: the function of map_async must be a coroutine that returns a kl::Task<T>; otherwise "
                      "use map");
        return std::type_identity<Misuse>{};
    } else if constexpr (std::is_void_v<typename Called::Result>) {
        static_assert(never<F>, "keyline: the task of map_async gives nothing; co_return the new value");
        return std::type_identity<Misuse>{};
    } else {
        if constexpr (requires(F f) { dangles_in<K, V>(std::function{f}); }) {
            static_assert(!decltype(dangles_in<K, V>(std::function{std::declval<F>()}))::value,
                          "keyline: the coroutine would refer to a converted copy that is gone when it runs; take the "
                          "key and the value by value, or as exactly their types");
        }
        return std::type_identity<typename Called::Result>{};
    }
}
/// What the task of a function of `map_async` gives.
template <class K, class V, class F>
using AwaitedFrom = typename decltype(awaited_from<K, V, F>())::type;

template <class K, class V, class F, class Result>
class MapAsyncLogic final : public AsyncLogic {
public:
    explicit MapAsyncLogic(const F& f) : f_(f) {}

    std::unique_ptr<AsyncCalls> calls_for(Records& in) override { return std::make_unique<OfBatch>(f_, in); }

private:
    class OfBatch final : public AsyncCalls {
    public:
        OfBatch(F& f, Records& in) : f_(f), input_(Input<K, V>::of(in)), results_(in.size) {}

        Task<> call(std::size_t row, Failures& failures) override {
            try {
                V value = input_.values[row];  // The record stays whole, in case a stop has to give it back.
                Task<Result> task = detail::consume(f_, input_.key(row), value);
                Result result = co_await task;
                results_[row].emplace(std::move(result));
            } catch (...) {
                note_failure(failures, row);
            }
        }

        void results(std::size_t begin, std::size_t end, Produced& out) override {
            Expansion<Result> outputs(end - begin);
            for (std::size_t row = begin; row < end; ++row) {
                if (results_[row]) outputs.add(row, std::move(*results_[row]));
            }
            outputs.finish(out);
        }

    private:
        F& f_;
        Input<K, V> input_;
        std::vector<std::optional<Result>> results_;
    };

    F f_;
};

template <class K, class V, class Result, class F>
AsyncSpec async_spec([[maybe_unused]] F f, Concurrency concurrency) {
    check_copyable<F>();
    AsyncSpec spec{"map_async", {}, !IsKept<typename Parts<Result>::Key>, concurrency.calls};
    if constexpr (std::is_copy_constructible_v<F> && !std::is_same_v<Result, Misuse>)
        spec.make = factory<AsyncLogic, MapAsyncLogic<K, V, F, Result>>(std::move(f));
    return spec;
}

}  // namespace keyline::detail
