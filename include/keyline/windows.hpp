#pragma once

#include <keyline/detail/typed/sliding.hpp>

namespace keyline {

/// A stream cut into windows. Each method gives a `Windowed` result for each key and window that has a record; for
/// count windows, which have no start or end, just its value. Tumbling, hopping and session windows give it when they
/// close, in order of end and then key, with the window's last instant as its time.
template <class K, class V, Order O = Order::total, Delivery D = Delivery::exactly_once, class Kind = Windows,
          bool GivesUpdates = false>
class WindowedStream {
    static constexpr bool counts = std::is_same_v<Kind, CountWindows>;
    static constexpr bool slides = counts || std::is_same_v<Kind, TrailingWindows>;
    /// Which records share a sliding window depends on their order whatever the function, so that is checked first.
    static constexpr Order order = slides ? Order::total : O;
    static constexpr Delivery delivery = slides ? Delivery::exactly_once : D;

public:
    /// The same windows, but each record gives the result so far of each of its windows, and closing gives none. A
    /// session's result replaces those of the sessions that it covers.
    auto on_every_update() const { return detail::Internals::make<WindowedStream<K, V, O, D, Kind, true>>(node_); }

    /// The records that are late for these windows, which are then no longer set aside.
    Stream<K, V, O, D> late() const {
        static_assert(!counts, "keyline: no record is late for a count window; leave out late()");
        return detail::Internals::make<Stream<K, V, O, D>>(node_->late_records(detail::packed_step<K>("late")));
    }

    /// As `Stream::fold`. With `kl::commutative(merge)` among the options, each record is folded only once, however
    /// many windows it is in. Only count windows take `kl::ttl`.
    template <class A, class F, class... Options>
    auto fold(A initial, F f, Options... options) const {
        detail::check_fold<order, delivery, A, V, F, Options...>();
        return aggregate("window_fold", detail::make_fold<V>(std::move(initial), std::move(f), options...), options...);
    }

    /// As `Stream::reduce`. `kl::commutative(f)` has the effect that a merge has on `fold`.
    template <class F, class... Options>
    auto reduce(F f, Options... options) const {
        detail::check_fold<order, delivery, V, V, F>();
        return aggregate("window_reduce", detail::make_reduce<V>(std::move(f)), options...);
    }

    template <class... Options>
    auto count(Options... options) const {
        detail::check_markers<Order::total, delivery, detail::Types<WindowedStream, detail::Count>>();
        return aggregate("window_count", detail::Count{}, options...);
    }

    /// `f(records)` or `f(key, records)` gets a `const List<V>&`, which need not fit in memory. It is in source order,
    /// but for a trailing window in time order.
    template <class F, class... Options>
    auto apply(F f, Options... options) const {
        detail::check_copyable<F>();
        detail::check_promised<order, delivery, F>();
        return aggregate("window_apply", detail::Apply<K, V, detail::Bare<F>>{detail::bare(std::move(f))}, options...);
    }

private:
    friend struct detail::Internals;

    explicit WindowedStream(std::shared_ptr<detail::WindowNode> node) : node_(std::move(node)) {
        if constexpr (slides) detail::check_markers<O, D, WindowedStream>();
    }

    template <class Folding, class... Options>
    auto aggregate(const char* name, Folding folding, const Options&... options) const {
        static_assert(counts || !detail::has_ttl<Options...>,
                      "keyline: a window's state goes when the window closes; leave out kl::ttl");
        using Value = typename Folding::Value;
        constexpr bool follows_records = slides || GivesUpdates;
        using Results = Stream<K, std::conditional_t<counts, Value, Windowed<Value>>,
                               follows_records ? O : Order::total, follows_records ? D : Delivery::exactly_once>;
        return detail::Internals::make<Results>(
            add(name, std::move(folding), detail::encoding_in<Value>(options...), detail::ttl_in(options...)));
    }

    template <class Folding, class Encoding>
    detail::Link add(const char* name, Folding folding, const Encoding& encoding,
                     [[maybe_unused]] std::optional<Ttl> ttl) const {
        using Gives = detail::SessionSpec::Gives;
        if constexpr (counts) {
            if (node_->counts().every == node_->counts().count)
                return detail::separate_count_windows<K, V>(*node_, name, folding, encoding, GivesUpdates, ttl);
        }
        if constexpr (slides)
            return detail::sliding_windows<K, V, !counts>(*node_, name, folding, encoding, GivesUpdates, ttl);
        else if constexpr (std::is_same_v<Kind, Sessions>)
            return detail::session_windows<K, V>(*node_, name, folding, encoding,
                                                 GivesUpdates ? Gives::updates : Gives::results);
        else if constexpr (GivesUpdates)
            return detail::running_windows<K, V>(*node_, name, folding, encoding);
        else
            return node_->results(detail::window_spec<K, V, detail::AsWindowed>(name, {}, folding, encoding));
    }

    std::shared_ptr<detail::WindowNode> node_;
};

}  // namespace keyline
