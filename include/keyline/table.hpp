#pragma once

#include <keyline/detail/typed/table_files.hpp>
#include <keyline/detail/typed/table_joins.hpp>
#include <keyline/detail/typed/table_reading.hpp>
#include <keyline/grouped.hpp>
#include <keyline/running.hpp>
#include <keyline/sink.hpp>

namespace keyline {

/// One value per key. Its functions take `(value)` or `(key, value)`. They are also called on old values, so they must
/// give the same result each time. Where values have `==`, one that stays the same is no change.
template <class K, class V, Bound B>
class KeyedSingleton {
    static constexpr bool is_fixed = B <= Bound::bounded_value;
    /// Keys change in an order that may depend on how several inputs arrive.
    static constexpr Order order = B == Bound::bounded || std::is_same_v<K, NoKey> ? Order::total : Order::per_key;
    static constexpr Order order_without_keys = order == Order::total ? order : Order::none;

public:
    using Key = K;
    using Value = V;
    static constexpr Bound bound = B;

    /// Forgets some of what is known.
    template <Bound Stronger>
        requires(Stronger < B)
    KeyedSingleton(const KeyedSingleton<K, V, Stronger>& other) : parts_(detail::Internals::parts(other)) {}

    /// Names the operator in messages, and its state in checkpoints.
    KeyedSingleton name(std::string name) const& { return KeyedSingleton(*this).name(std::move(name)); }
    KeyedSingleton name(std::string name) && {
        parts_.node->rename(std::move(name));
        return std::move(*this);
    }

    /// Each change, with its old and new value together.
    auto changes() const { return detail::Internals::make<Stream<K, Change<V>, order>>(detail::changes_of(parts_)); }

    /// Each new value. A key that vanishes gives nothing.
    auto updates() const { return detail::Internals::make<Stream<K, V, order>>(detail::new_values_of(parts_)); }

    // Where values are fixed, each key's one record: with its key, and as a key or a value in a stream without keys.
    auto into_keyed_stream() const {
        static_assert(is_fixed,
                      "keyline: this table's values may still change, so it has no fixed entries; call updates() or "
                      "changes() for each change, or final() first");
        return updates();
    }
    auto entries() const { return into_keyed_stream(); }
    auto values() const {
        return detail::Internals::make<Stream<NoKey, V, order_without_keys>>(
            detail::without_keys<K, V>(detail::Internals::link(into_keyed_stream())));
    }
    auto keys() const {
        static_assert(is_fixed,
                      "keyline: keys() needs a table whose values are fixed; call updates().first() or final() first");
        return detail::Internals::make<Stream<NoKey, K, order_without_keys>>(detail::keys_of(parts_));
    }

    /// Each key's value when input ends, in key order. Called on a fold that nothing else holds, as in
    /// `stream.count().final()`, it computes no running values.
    auto final() const& { return detail::handle_of<Bound::bounded>(detail::final_table(parts_, false)); }
    auto final() && {
        return detail::handle_of<Bound::bounded>(detail::final_table(parts_, parts_.node.use_count() == 1));
    }

    /// With `kl::monotone(f)`, values that only grow still do.
    template <class F>
    auto map(F f) const {
        constexpr bool may_shrink = B == Bound::monotonic_value && !detail::PromisesOf<F>::grows;
        return detail::handle_of<(may_shrink ? Bound::monotonic_keys : B)>(
            detail::map_table(parts_, "map", detail::bare(std::move(f))));
    }

    /// A key whose value stops passing vanishes. `kl::monotone(f)` promises that one which only grows never does.
    template <class F>
    auto filter(F f) const {
        return detail::handle_of<filtered<F>>(detail::filter_table(parts_, detail::bare(std::move(f))));
    }

    /// `f` returns a `std::optional`.
    template <class F>
    auto filter_map(F f) const {
        return detail::handle_of<filtered<F>>(detail::filter_map_table(parts_, detail::bare(std::move(f))));
    }

    /// Calls `f` on each new value.
    template <class F>
    KeyedSingleton inspect(F f) const {
        return KeyedSingleton(detail::inspect_table(parts_, std::move(f)));
    }

    /// The keys whose values have grown to `threshold` or beyond, each with the threshold as its value.
    auto reaches(V threshold) const {
        static_assert(B <= Bound::monotonic_value,
                      "keyline: reaches needs values that only grow; use count, or fold with kl::monotone(f), or else "
                      "filter");
        return detail::handle_of<(is_fixed ? B : Bound::bounded_value)>(
            detail::reached_table(parts_, std::move(threshold)));
    }

    /// A `Singleton` of the number of keys. It is absent until the first one appears.
    auto key_count() const {
        constexpr Bound counted = B == Bound::bounded     ? B
                                  : B == Bound::unbounded ? Bound::monotonic_keys
                                                          : Bound::monotonic_value;
        return detail::with_bound<counted>(detail::key_count_of(parts_));
    }

    /// A `Singleton` of a `std::map` of all entries, which has to fit in memory. Each change that is read is a copy.
    auto into_singleton() const {
        return detail::with_bound<(B == Bound::bounded ? B : Bound::monotonic_keys)>(detail::whole_table(parts_));
    }

    /// `f` returns each row's group, or a `KeyValue` of its group and what is added to that.
    template <class F>
    GroupedTable<K, V, B, F> group_by(F f) const {
        return detail::Internals::make<GroupedTable<K, V, B, F>>(parts_, std::move(f));
    }
    template <class F, class A, class Add, class Subtract, class... Options>
    auto group_by(F f, A initial, Add adder, Subtract subtractor, Options... options) const {
        return group_by(std::move(f)).fold(std::move(initial), std::move(adder), std::move(subtractor), options...);
    }

    // Joins by key, or with `kl::on(foreign_key)` before `f`, by that. The result has this table's keys. Its values are
    // what `f(left, right)` returns, or a `std::pair`. A side that may be missing is a `std::optional`.
    template <class Other, class... Rest>
    auto join(const Other& other, Rest... on_and_f) const {
        return detail::table_join<detail::JoinType::inner>(*this, other,
                                                           detail::join_functions(std::move(on_and_f)...));
    }
    template <class Other, class... Rest>
    auto left_join(const Other& other, Rest... on_and_f) const {
        return detail::table_join<detail::JoinType::left>(*this, other, detail::join_functions(std::move(on_and_f)...));
    }
    template <class Other, class... Rest>
    auto outer_join(const Other& other, Rest... f) const {
        return detail::table_join<detail::JoinType::outer>(*this, other, detail::join_functions(std::move(f)...));
    }

    /// Pairs each value with the optional row of `table` whose key it is. A fixed value is looked up once, when it
    /// appears. Otherwise the pair follows the changes of both.
    template <class TableKey, class Row, Bound Other>
    auto lookup_keyed_singleton(const KeyedSingleton<TableKey, Row, Other>& table) const {
        if constexpr (is_fixed)
            return detail::handle_of<B>(detail::look_up_once(parts_, detail::Internals::parts(table)));
        else
            return left_join(table, on(std::identity{}));
    }

    /// Writes each change. In a file, upserts need `Formats`. Throws `Error` if the formats do not suit the table.
    Sink write(const detail::Address& address, Envelope envelope, const Format& format = {}) const {
        return detail::Internals::make<Sink>(detail::write_table(parts_, address, {format, envelope}));
    }
    Sink write(const detail::Address& address, Envelope envelope, const Formats& formats) const {
        return detail::Internals::make<Sink>(detail::write_table(parts_, address, {formats, envelope}));
    }

private:
    friend struct detail::Internals;

    explicit KeyedSingleton(detail::TableParts<K, V> parts) : parts_(std::move(parts)) {}

    template <class F>
    static constexpr Bound filtered =
        is_fixed || (B == Bound::monotonic_value && detail::PromisesOf<F>::grows) ? B : Bound::unbounded;

    detail::TableParts<K, V> parts_;
};

template <class K, class V>
using Table = KeyedSingleton<K, V, Bound::unbounded>;

/// One value, which is absent until the first record.
template <class T, Bound B = Bound::unbounded>
using Singleton = KeyedSingleton<NoKey, T, B>;

template <class Keyed>
std::optional<typename Keyed::Value> RunningJob::get(const Keyed& table, const typename Keyed::Key& key) const {
    return detail::value_in(table, key, states());
}

template <class Keyed, class F>
void RunningJob::scan(const Keyed& table, F f) const {
    detail::scan_table(table, f, states());
}

}  // namespace keyline
