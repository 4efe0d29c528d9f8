#pragma once

#include <keyline/cogroup.hpp>
#include <keyline/detail/typed/async_logic.hpp>
#include <keyline/detail/typed/description.hpp>
#include <keyline/detail/typed/marker_steps.hpp>
#include <keyline/detail/typed/process_logic.hpp>
#include <keyline/detail/typed/sink_logic.hpp>
#include <keyline/detail/typed/stream_steps.hpp>
#include <keyline/table.hpp>
#include <keyline/windows.hpp>

namespace keyline {

/// A handle on records with keys `K`, which is `NoKey` if they have none, and values `V`. Each method adds an operator
/// to the job, and a stream may have any number of readers. Build a job on one thread.
///
/// A function takes `(value)` or `(key, value)`, followed by what its operator adds. Each shard calls its own copy. If
/// it throws, the record is bad. An operator with state takes these `options`: `kl::ttl(duration)`, and a serializer
/// followed by a deserializer.
///
/// An operator whose result could depend on the order of a key's records, or on repeats, compiles only if `O` and `D`
/// rule those out, or its function is `kl::commutative` and `kl::idempotent` as far as they do not.
template <class K, class V, Order O, Delivery D>
class Stream {
public:
    using Key = K;
    using Value = V;
    static constexpr Order order = O;
    static constexpr Delivery delivery = D;

    /// Forgets some of what is known.
    template <Order StrongerOrder, Delivery StrongerDelivery>
        requires(StrongerOrder <= O && StrongerDelivery <= D)
    Stream(const Stream<K, V, StrongerOrder, StrongerDelivery>& other) : link_(other.link_) {}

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

    /// As `map`, but `f` is a coroutine that returns a `Task`. Calls overlap, and their results keep their order.
    template <class F>
    auto map_async(F f, Concurrency most = concurrency(100)) const {
        using Result = detail::AwaitedFrom<K, V, F>;
        return Next<Result>(link_.async(detail::async_spec<K, V, Result>(std::move(f), most)));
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
    auto merge(const Others&... others) const {
        constexpr bool are_alike =
            (std::is_convertible_v<Others, Stream<K, V, Order::none, Delivery::at_least_once>> && ...);
        static_assert(are_alike,
                      "keyline: merged streams must have the same key and value types; map them to those first");
        if constexpr (are_alike)
            return Stream<K, V, Order::none, detail::weakest(D, Others::delivery...)>(
                link_.merge({detail::Internals::link(others)...}));
        else
            return *this;
    }

    /// The same records with a weaker marker, for a source that may reorder or repeat them.
    template <Order Weaker, Delivery AlsoWeaker = D>
    Stream<K, V, detail::weakest(O, Weaker), detail::weakest(D, AlsoWeaker)> weaken() const {
        return *this;
    }
    template <Delivery Weaker>
    Stream<K, V, O, detail::weakest(D, Weaker)> weaken() const {
        return *this;
    }

    // These change only the type. `why` tells a reader of the code why that is safe.
    Stream<K, V, Order::total, D> assume_ordered(std::string_view why) const {
        detail::require_reason(why);
        return Stream<K, V, Order::total, D>(link_);
    }
    Stream<K, V, O> assume_exactly_once(std::string_view why) const {
        detail::require_reason(why);
        return Stream<K, V, O>(link_);
    }

    /// Each record waits until the watermark has passed its time. One that is late takes its place at the watermark.
    /// Throws `Error` unless all records have times.
    Stream<K, V, Order::total, D> sorted_by_time() const {
        return Stream<K, V, Order::total, D>(detail::sorted_by_time<K, V>(link_));
    }

    /// Drops a record if one with its key and the same `id(value)` came within `horizon`, which counts as `kl::ttl`
    /// does.
    template <class F>
    Stream<K, V, O> deduplicate(F id, Duration horizon) const {
        return Stream<K, V, O>(detail::deduplicate<K, V>(link_, std::move(id), horizon));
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
        check_stateful<F, S>();
        return add_keyed<detail::MapLogic<K, V, S, detail::Mapping<detail::Bare<F>>>>(
            "map_with_state", std::move(initial), std::move(f), options...);
    }

    template <class S, class F, class... Options>
    Stream filter_with_state(S initial, F f, Options... options) const {
        check_stateful<F, S>();
        return add_keyed<detail::FilterLogic<K, V, S, detail::Filtering<detail::Bare<F>>>>(
            "filter_with_state", std::move(initial), std::move(f), options...);
    }

    /// `f` also takes an `S&` and an `Emitter<Emitted>&`. If it is generic, `Emitted` has to be given.
    template <class Emitted = void, class S, class F, class... Options>
    auto flat_map_with_state(S initial, F f, Options... options) const {
        using Result = detail::EmittedBy<Emitted, detail::Bare<F>>;
        if constexpr (std::is_same_v<Result, detail::Misuse>) {
            return *this;
        } else {
            check_stateful<F, S, Emitter<Result>>();
            return add_keyed<detail::ExpandLogic<K, V, S, detail::Consuming<detail::Bare<F>>, Result>>(
                "flat_map_with_state", std::move(initial), std::move(f), options...);
        }
    }

    template <class S, class F, class... Options>
    Sink for_each_with_state(S initial, F f, Options... options) const {
        check_stateful<F, S>();
        return detail::Internals::make<Sink>(
            add_keyed<detail::VisitLogic<K, V, S, detail::Consuming<detail::Bare<F>>, true>>(
                "for_each_with_state", std::move(initial), std::move(f), options...)
                .link_);
    }

    /// `f` also takes an `S&`, which starts as `S{}` and may have `List`s and `Map`s as members, and a
    /// `Context<Emitted>&`. If it is generic, `Emitted` has to be given. Timers need the option `kl::on_timer(f)`,
    /// or `kl::on_clock_timer(f)`.
    template <class S, class Emitted = void, class F, class... Options>
    auto process(F f, Options... options) const {
        using Result = detail::EmittedBy<Emitted, detail::Bare<F>>;
        if constexpr (std::is_same_v<Result, detail::Misuse>) {
            return *this;
        } else {
            check_stateful<F, S, Context<Result>>();
            return Next<Result>(
                link_.process(detail::process_spec<K, V, S, Result>(detail::bare(std::move(f)), options...),
                              detail::ttl_in(options...)));
        }
    }

    /// `f` takes `(accumulator, value)` or `(key, accumulator, value)`. It returns the new accumulator, or takes it by
    /// reference and returns nothing. The option `kl::commutative(merge)` speeds up `final()`.
    template <class A, class F, class... Options>
    auto fold(A initial, F f, Options... options) const {
        detail::check_fold<O, D, A, V, F, Options...>();
        return table<bound_of<F>, Options...>(detail::fold_table<K, V>(
            "fold", link_, detail::make_fold<V>(std::move(initial), std::move(f), options...), options...));
    }

    /// A fold that starts from the key's first value.
    template <class F, class... Options>
    auto reduce(F f, Options... options) const {
        detail::check_fold<O, D, V, V, F>();
        return table<bound_of<F>, Options...>(
            detail::fold_table<K, V>("reduce", link_, detail::make_reduce<V>(std::move(f)), options...));
    }

    template <class... Options>
    auto count(Options... options) const {
        detail::check_markers<Order::total, D, detail::Types<Stream, detail::Count>>();
        return table<Bound::monotonic_value, Options...>(
            detail::fold_table<K, V>("count", link_, detail::Count{}, options...));
    }

    /// Each key's last value so far.
    template <class... Options>
    auto latest(Options... options) const {
        detail::check_markers<O, D, detail::Types<Stream, detail::Replace>>();
        return table<Bound::monotonic_keys, Options...>(
            detail::fold_table<K, V>("latest", link_, detail::make_reduce<V>(detail::Replace{}), options...));
    }

    /// For a stream of `std::optional`s: as `latest`, but an empty one deletes its key.
    auto into_table(std::optional<Ttl> ttl = {}) const {
        detail::check_markers<O, D, detail::Types<Stream, Ttl>>();
        static_assert(detail::is_a<V, std::optional>,
                      "keyline: into_table needs std::optional values, of which an empty one deletes; otherwise use "
                      "latest()");
        if constexpr (detail::is_a<V, std::optional>)
            return table<Bound::unbounded>(detail::upsert_table<K, typename V::value_type>(link_, ttl));
    }

    /// Each key's first value. It also takes the option `kl::horizon(duration)`.
    template <class... Options>
    auto first(Options... options) const {
        detail::check_markers<O, D, detail::Types<Stream, detail::TakeFirst>>();
        return table<Bound::bounded_value, Options...>(
            detail::early_stop_table<K, V, V>("first", link_, detail::TakeFirst{}, options...));
    }

    /// `f` changes its accumulator, and returns true when the key is complete. Only then does the key appear, and its
    /// later records are ignored. It also takes the option `kl::horizon(duration)`.
    template <class A, class F, class... Options>
    auto fold_early_stop(A initial, F f, Options... options) const {
        detail::check_copyable<F>();
        detail::check_promised<O, D, F>();
        using Step = detail::FoldUntil<A, detail::Bare<F>>;
        return table<Bound::bounded_value, Options...>(detail::early_stop_table<K, V, A>(
            "fold_early_stop", link_, Step{std::move(initial), detail::bare(std::move(f))}, options...));
    }

    /// This stream and others with the same keys, to be folded into one table.
    template <class... Others>
    auto cogroup(const Others&... others) const {
        using Result = Cogroup<K, Order::none, detail::weakest(D, Others::delivery...), V, typename Others::Value...>;
        constexpr bool are_alike = (std::is_same_v<K, typename Others::Key> && ...);
        static_assert(are_alike, "keyline: cogrouped streams must have keys of one type; call key_by on them first");
        return detail::Internals::make<Result>(
            detail::cogrouped<K, V, typename Others::Value...>({link_, detail::Internals::link(others)...}));
    }

    // Pairs records of equal keys. The values are what `f(left, right)` returns, or a `std::pair`. A record that stays
    // unmatched comes once no match can, with an empty `std::optional` for the other side.
    template <class Other, class F = detail::KeepPair>
    auto join(const Other& other, Within within, F f = {}, std::optional<Ttl> ttl = {}) const {
        return detail::stream_join<detail::JoinType::inner>(*this, other, within, std::move(f), ttl);
    }
    template <class Other, class F = detail::KeepPair>
    auto left_join(const Other& other, Within within, F f = {}, std::optional<Ttl> ttl = {}) const {
        return detail::stream_join<detail::JoinType::left>(*this, other, within, std::move(f), ttl);
    }
    template <class Other, class F = detail::KeepPair>
    auto outer_join(const Other& other, Within within, F f = {}, std::optional<Ttl> ttl = {}) const {
        return detail::stream_join<detail::JoinType::outer>(*this, other, within, std::move(f), ttl);
    }

    /// Finds each record's row in a table, by its key or, with `kl::on(key_of)` before `f`, by that. The values are
    /// what `f(value, std::optional<Row>)` returns, or a `std::pair`. The record keeps its key.
    template <class TableKey, class Row, Bound B, class... Rest>
    auto lookup(const KeyedSingleton<TableKey, Row, B>& table, Rest... on_and_f) const {
        return detail::stream_lookup<false>(*this, table, detail::join_functions(std::move(on_and_f)...));
    }
    /// The same for the row as it was at the record's time. The record waits for the table's watermark.
    template <class TableKey, class Row, Bound B, class... Rest>
    auto lookup_as_of(const KeyedSingleton<TableKey, Row, B>& table, Rest... on_and_f) const {
        return detail::stream_lookup<true>(*this, table, detail::join_functions(std::move(on_and_f)...));
    }

    /// Takes `kl::tumbling`, `hopping`, `session`, `trailing` or `counting`. For all but the last, it throws `Error`
    /// unless all records have times.
    template <class Kind>
    WindowedStream<K, V, O, D, Kind> window(Kind windows) const {
        return detail::Internals::make<WindowedStream<K, V, O, D, Kind>>(
            std::make_shared<detail::WindowNode>(link_, std::move(windows)));
    }

    /// Runs on all shards at once, unless it follows `gather`.
    template <class F>
    Sink for_each(F f) const {
        return detail::Internals::make<Sink>(
            add<detail::VisitLogic<K, V, Stateless, detail::Consuming<F>, true>>("for_each", std::move(f)).link_);
    }

    /// Writes the values to a file, or to standard output for `-`, in source order. Throws `Error` if the format does
    /// not suit them.
    Sink write(const detail::Address& address, const Format& format = {}) const { return write_as(address, format); }
    /// Writes each key with its value. An empty `std::optional` is a null key, or a tombstone.
    Sink write(const detail::Address& address, const Formats& formats) const { return write_as(address, formats); }

    /// Gives the records, in source order, to a sink that commits with checkpoints. Each run has a copy of `sink`, or
    /// if that is a function, what it returns. It gets one call at a time, but not all from the same thread:
    ///
    ///     void write(value);             // Or (key, value). Adds it to the open transaction.
    ///     Token prepare(std::uint64_t);  // Makes that transaction, which has this number, durable. Opens the next.
    ///     void commit(const Token&);     // Makes it visible. After a crash, it may be called for it again.
    ///     void abort();                  // Takes back all that is not committed, an earlier run's too.
    template <class S>
    Sink write_to(S sink) const {
        return detail::Internals::make<Sink>(link_.custom_sink(detail::custom_sink_spec<K, V>(std::move(sink))));
    }

protected:
    explicit Stream(detail::Link link) : link_(std::move(link)) {}

private:
    friend struct detail::Internals;
    template <class, class, Order, Delivery>
    friend class Stream;
    using Stateless = detail::Stateless;

    Sink write_as(const detail::Address& address, const detail::Spelling& spelling) const {
        return detail::Internals::make<Sink>(detail::write_records(
            link_, address, spelling, detail::describe_written_keys<K>(), detail::describe_column<V, false, false>()));
    }

    template <class Result>
    using Next = detail::StreamAfter<Result, K, V, O, D>;

    template <class F>
    static constexpr Bound bound_of = detail::PromisesOf<F>::grows ? Bound::monotonic_value : Bound::monotonic_keys;

    template <Bound B, class... Options, class Row>
    static auto table(detail::TableParts<K, Row> parts) {
        return detail::handle_of<(detail::has_ttl<Options...> ? Bound::unbounded : B)>(std::move(parts));
    }

    template <class F, class S, class... Rest>
    static constexpr void check_stateful() {
        detail::check_promised<O, D, F>();
        detail::check_takes_state<detail::Bare<F>, K, V, S, Rest...>();
    }

    template <class Logic, class F>
    auto add(const char* name, F f) const {
        return Next<typename Logic::Result>(link_.transform(detail::transform_spec<Logic>(name, std::move(f))));
    }

    template <class Logic, class S, class F, class... Options>
    auto add_keyed(const char* name, S initial, F f, const Options&... options) const {
        detail::StateSpec state =
            detail::state_spec<K, S>(detail::encoding_in<S>(options...), detail::copies_of(std::move(initial)));
        return Next<typename Logic::Result>(link_.keyed(detail::transform_spec<Logic>(name, detail::bare(std::move(f))),
                                                        std::move(state), detail::ttl_in(options...),
                                                        detail::read_keys<K>));
    }

    detail::Link link_;
};

}  // namespace keyline
