#pragma once

#include <keyline/detail/typed/description.hpp>
#include <keyline/detail/typed/process_logic.hpp>
#include <keyline/detail/typed/stream_steps.hpp>
#include <keyline/table.hpp>
#include <keyline/windows.hpp>

namespace keyline {

/// Where a stream ends.
class Sink {
public:
    explicit Sink(detail::Link link) : link_(std::move(link)) {}

    /// Names the sink in messages and checkpoints.
    Sink name(std::string name) const {
        link_.rename(std::move(name));
        return *this;
    }

private:
    detail::Link link_;
};

/// A handle on records with keys `K`, which is `NoKey` if they have none, and values `V`. Each method adds an operator
/// to the job, and a stream may have any number of readers. Build a job on one thread.
///
/// A function takes `(value)` or `(key, value)`, followed by what its operator adds. Each shard calls its own copy. If
/// it throws, the record is bad. An operator with state takes these `options`: `kl::ttl(duration)`, and a serializer
/// followed by a deserializer.
template <class K, class V>
class Stream {
public:
    using Key = K;
    using Value = V;

    explicit Stream(detail::Link link) : link_(std::move(link)) {}

    /// Names the last operator in messages, and its state in checkpoints.
    Stream name(std::string name) const {
        link_.rename(std::move(name));
        return *this;
    }

    /// `f` returns the new value, or a `KeyValue` to change the key too.
    template <class F>
    auto map(F f) const {
        return add<detail::MapLogic<K, V, Stateless, detail::Mapping<F>>>("map", std::move(f));
    }

    template <class F>
    Stream filter(F f) const {
        return add<detail::FilterLogic<K, V, Stateless, detail::Filtering<F>>>("filter", std::move(f));
    }

    /// As `map`, but `f` returns a `std::optional`.
    template <class F>
    auto filter_map(F f) const {
        return add<detail::FilterMapLogic<K, V, Stateless, detail::OptionalMapping<F>>>("filter_map", std::move(f));
    }

    /// `f` returns any range of values or of `KeyValue`s.
    template <class F>
    auto flat_map(F f) const {
        using Step = detail::Flattening<F>;
        return add<detail::ExpandLogic<K, V, Stateless, Step, typename Step::template Emitted<K, V>>>("flat_map",
                                                                                                      std::move(f));
    }

    /// Calls `f` on each record, and passes the record on.
    template <class F>
    Stream inspect(F f) const {
        return add<detail::VisitLogic<K, V, Stateless, detail::Inspecting<F>, false>>("inspect", std::move(f));
    }

    /// `f` returns the new key.
    template <class F>
    auto key_by(F f) const {
        return add<detail::MapLogic<K, V, Stateless, detail::Keying<F>>>("key_by", std::move(f));
    }

    /// `f` returns the event time, as a time point or a duration from 1970. The watermark is the greatest time so far
    /// less `max_delay`. Without one, no record is late, and windows close and timers fire only when input ends.
    template <class F>
    Stream with_time(F f, std::optional<Duration> max_delay = {}) const {
        return Stream(
            add<detail::TimeLogic<K, V, detail::Stamping<F>>>("with_time", std::move(f)).link_.watermark(max_delay));
    }

    template <class... Others>
    Stream merge(const Others&... others) const {
        constexpr bool are_alike = (std::is_same_v<Others, Stream> && ...);
        static_assert(are_alike,
                      "keyline: merged streams must have the same key and value types; map them to those first");
        if constexpr (are_alike)
            return Stream(link_.merge({others.link_...}));
        else
            return *this;
    }

    /// One stream for each predicate and a last one for the rest. A record goes to the first that accepts it.
    template <class... F>
    std::array<Stream, sizeof...(F) + 1> split(F... predicates) const {
        using Step = detail::Branching<std::tuple<F...>>;
        const auto tagged =
            add<detail::MapLogic<K, V, Stateless, Step>>("split", std::tuple<F...>(std::move(predicates)...));
        return [&]<std::size_t... Branch>(std::index_sequence<Branch...>) {
            return std::array{tagged.filter_map(detail::OfBranch<V>{Branch})...};
        }(std::make_index_sequence<sizeof...(F) + 1>{});
    }

    /// What follows runs on one shard, in source order, up to the next operator with state.
    Stream gather() const { return Stream(link_.gather()); }

    /// As `map`, but `f` also takes the key's `S&`, which starts as `initial`.
    template <class S, class F, class... Options>
    auto map_with_state(S initial, F f, Options... options) const {
        detail::check_takes_state<F, K, V, S>();
        return add_keyed<detail::MapLogic<K, V, S, detail::Mapping<F>>>("map_with_state", std::move(initial),
                                                                        std::move(f), options...);
    }

    template <class S, class F, class... Options>
    Stream filter_with_state(S initial, F f, Options... options) const {
        detail::check_takes_state<F, K, V, S>();
        return add_keyed<detail::FilterLogic<K, V, S, detail::Filtering<F>>>("filter_with_state", std::move(initial),
                                                                             std::move(f), options...);
    }

    /// `f` also takes an `S&` and an `Emitter<Emitted>&`. If it is generic, `Emitted` has to be given.
    template <class Emitted = void, class S, class F, class... Options>
    auto flat_map_with_state(S initial, F f, Options... options) const {
        using Result = detail::EmittedBy<Emitted, F>;
        if constexpr (std::is_same_v<Result, detail::Misuse>) {
            return *this;
        } else {
            detail::check_takes_state<F, K, V, S, Emitter<Result>>();
            return add_keyed<detail::ExpandLogic<K, V, S, detail::Consuming<F>, Result>>(
                "flat_map_with_state", std::move(initial), std::move(f), options...);
        }
    }

    template <class S, class F, class... Options>
    Sink for_each_with_state(S initial, F f, Options... options) const {
        detail::check_takes_state<F, K, V, S>();
        return Sink(add_keyed<detail::VisitLogic<K, V, S, detail::Consuming<F>, true>>(
                        "for_each_with_state", std::move(initial), std::move(f), options...)
                        .link_);
    }

    /// `f` also takes an `S&`, which starts as `S{}` and may have `List`s and `Map`s as members, and a
    /// `Context<Emitted>&`. If it is generic, `Emitted` has to be given. Timers need the option `kl::on_timer(f)`.
    template <class S, class Emitted = void, class F, class... Options>
    auto process(F f, Options... options) const {
        using Result = detail::EmittedBy<Emitted, F>;
        if constexpr (std::is_same_v<Result, detail::Misuse>) {
            return *this;
        } else {
            return Next<Result>(link_.process(detail::process_spec<K, V, S, Result>(std::move(f), options...),
                                              detail::ttl_in(options...)));
        }
    }

    /// `f` takes `(accumulator, value)` or `(key, accumulator, value)`. It returns the new accumulator, or takes it by
    /// reference and returns nothing. The option `kl::commutative(merge)` speeds up `final()`.
    template <class A, class F, class... Options>
    auto fold(A initial, F f, Options... options) const {
        return detail::fold_table<K, V, bound_of<F>>(
            "fold", link_, detail::make_fold<V>(std::move(initial), std::move(f), options...), options...);
    }

    /// A fold that starts from the key's first value.
    template <class F, class... Options>
    auto reduce(F f, Options... options) const {
        return detail::fold_table<K, V, bound_of<F>>("reduce", link_, detail::make_reduce<V>(std::move(f)), options...);
    }

    template <class... Options>
    auto count(Options... options) const {
        return detail::fold_table<K, V, Bound::monotonic_value>("count", link_, detail::Count{}, options...);
    }

    /// Throws `Error` unless all records have times.
    WindowedStream<K, V> window(Windows windows) const {
        link_.require_times("a window");
        return {link_, std::move(windows)};
    }

    /// Runs on all shards at once, unless it follows `gather`.
    template <class F>
    Sink for_each(F f) const {
        return Sink(
            add<detail::VisitLogic<K, V, Stateless, detail::Consuming<F>, true>>("for_each", std::move(f)).link_);
    }

    /// Writes the values to a file, or to standard output for `-`, in source order. Throws `Error` if the format does
    /// not suit them.
    Sink write(const std::string& address, const Format& format = {}) const {
        std::optional<detail::ColumnDescription> keys;
        if constexpr (detail::is_described<K>()) keys = detail::describe_column<K, true, false>();
        return Sink(
            detail::write_file(link_, address, format, std::move(keys), detail::describe_column<V, false, false>()));
    }

private:
    template <class, class>
    friend class Stream;
    using Stateless = detail::Stateless;

    template <class Result>
    using Next = Stream<detail::After<typename detail::Parts<Result>::Key, K>,
                        detail::After<typename detail::Parts<Result>::Value, V>>;

    template <class F>
    static constexpr Bound bound_of =
        decltype(detail::promised(std::declval<F>()))::grows ? Bound::monotonic_value : Bound::monotonic_keys;

    template <class Logic, class F>
    auto add(const char* name, F f) const {
        return Next<typename Logic::Result>(link_.transform(detail::transform_spec<Logic>(name, std::move(f))));
    }

    template <class Logic, class S, class F, class... Options>
    auto add_keyed(const char* name, S initial, F f, const Options&... options) const {
        detail::StateSpec state =
            detail::state_spec<K, S>(detail::encoding_in<S>(options...), detail::copies_of(std::move(initial)));
        return Next<typename Logic::Result>(link_.keyed(detail::transform_spec<Logic>(name, std::move(f)),
                                                        std::move(state), detail::ttl_in(options...),
                                                        detail::read_keys<K>));
    }

    detail::Link link_;
};

}  // namespace keyline
