#pragma once

#include <keyline/collections.hpp>
#include <keyline/detail/typed/aggregator.hpp>
#include <keyline/detail/typed/link.hpp>

namespace keyline {

template <class K, class V>
class Stream;

using Windows = detail::Windows;

/// Windows of `size` that start every `step`, counted from 1970. With a zone such as `America/New_York`, both are whole
/// days, which start at its midnights. Throws `Error` if there can be no such windows.
Windows hopping(Duration size, Duration step, std::string zone = {});
inline Windows tumbling(Duration size, std::string zone = {}) { return hopping(size, size, std::move(zone)); }

/// The result of one key in the window from `start` up to, but without, `end`.
template <class T>
struct Windowed {
    Time start;
    Time end;
    T value;

    friend bool operator==(const Windowed&, const Windowed&) = default;
};

namespace detail {

struct AsWindowed {
    template <class T>
    static Windowed<T> of(T value, Micros start, Micros end) {
        return {Time(Duration(start)), Time(Duration(end)), std::move(value)};
    }
};

/// Keeps a window's records, and calls a function on them all.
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

    F function;
};

}  // namespace detail

/// A stream cut into windows. Each method gives one `Windowed` result for each key and window that has a record, when
/// the window closes. Results come in order of end and then key, and their time is their window's last instant.
template <class K, class V>
class WindowedStream {
public:
    WindowedStream(detail::Link link, Windows windows) : link_(std::move(link)), windows_(std::move(windows)) {}

    /// As `Stream::fold`. With `kl::commutative(merge)` among the options, each record is folded only once, however
    /// many windows it is in, and before it crosses between shards.
    template <class A, class F, class... Options>
    auto fold(A initial, F f, Options... options) const {
        return aggregate("window_fold", detail::make_fold<V>(std::move(initial), std::move(f), options...), options...);
    }

    /// As `Stream::reduce`. `kl::commutative(f)` has the effect that a merge has on `fold`.
    template <class F, class... Options>
    auto reduce(F f, Options... options) const {
        return aggregate("window_reduce", detail::make_reduce<V>(std::move(f)), options...);
    }

    auto count() const { return aggregate("window_count", detail::Count{}); }

    /// `f(records)` or `f(key, records)` gets a `const List<V>&` in source order, which need not fit in memory.
    template <class F>
    auto apply(F f) const {
        detail::check_copyable<F>();
        using Apply = detail::Apply<K, V, F>;
        using Aggregator = detail::FoldAggregator<K, V, Apply, detail::AsWindowed>;
        return Stream<K, Windowed<typename Apply::Value>>(link_.window(
            {"window_apply", windows_, detail::factory<detail::Aggregator, Aggregator>(Apply{std::move(f)}),
             detail::state_spec<K, List<V>>(detail::AutomaticEncoding<List<V>>{})}));
    }

private:
    template <class Folding, class... Options>
    auto aggregate(const char* name, Folding folding, const Options&... options) const {
        static_assert(!detail::has_ttl<Options...>,
                      "keyline: a window's state goes when the window closes; leave out kl::ttl");
        using Value = typename Folding::Value;
        return Stream<K, Windowed<Value>>(link_.window(detail::window_spec<K, V, detail::AsWindowed>(
            name, windows_, std::move(folding), detail::encoding_in<Value>(options...))));
    }

    detail::Link link_;
    Windows windows_;
};

}  // namespace keyline
