#pragma once

#include <keyline/detail/typed/table_views.hpp>
#include <keyline/joins.hpp>

// A stream's joins and lookups. Each gives a `std::pair` of its two sides, which a user's function may then map.
namespace keyline::detail {

/// In place of the function of a join's two sides.
struct KeepPair {};
/// In place of the function of `kl::on`.
struct OwnKey {};

/// The last arguments of a lookup or a join of tables, either of which may be left out.
template <class KeyOf, class F>
struct JoinFunctions {
    KeyOf key_of;
    F of_sides;
};

template <class F = KeepPair>
JoinFunctions<OwnKey, F> join_functions(F f = {}) {
    return {{}, std::move(f)};
}
template <class KeyOf>
JoinFunctions<KeyOf, KeepPair> join_functions(On<KeyOf> on) {
    return {std::move(on.function), {}};
}
template <class KeyOf, class F>
JoinFunctions<KeyOf, F> join_functions(On<KeyOf> on, F f) {
    return {std::move(on.function), std::move(f)};
}

template <class F>
struct OfSides {
    template <class K, class L, class R>
    auto operator()(const K& key, std::pair<L, R>& sides) {
        if constexpr (Takes<F, K, L&&, R&&>) {
            return detail::call(f, key, std::move(sides.first), std::move(sides.second));
        } else {
            static_assert(never<F>,
                          "keyline: the function of a join must take (left, right) or (key, left, right), with a "
                          "std::optional for each side that may be missing");
            return Misuse{};
        }
    }

    F f;
};

template <JoinType Type, class L, class R>
using Sides = std::pair<std::conditional_t<Type == JoinType::outer, std::optional<L>, L>,
                        std::conditional_t<Type == JoinType::inner, R, std::optional<R>>>;

template <JoinType Type, class L, class R>
std::optional<Sides<Type, L, R>> sides_of(std::optional<L> left, std::optional<R> right) {
    using Result = std::optional<Sides<Type, L, R>>;
    if constexpr (Type == JoinType::inner)
        return left && right ? Result(std::in_place, std::move(*left), std::move(*right)) : Result();
    else if constexpr (Type == JoinType::left)
        return left ? Result(std::in_place, std::move(*left), std::move(right)) : Result();
    else
        return left || right ? Result(std::in_place, std::move(left), std::move(right)) : Result();
}

/// From two parts, of which `first` is the left one.
template <JoinType Type, class L, class R>
std::optional<Sides<Type, L, R>> sides_in(const PackedRows& rows, std::size_t row, std::size_t first = 0) {
    return sides_of<Type, L, R>(unpack_optional<L>(rows.parts[first][row]),
                                unpack_optional<R>(rows.parts[first + 1][row]));
}

template <class K, class OtherKey>
constexpr bool check_same_keys() {
    static_assert(std::is_same_v<K, OtherKey>,
                  "keyline: both sides must have keys of one type; call key_by on a stream, or give a table's key with "
                  "kl::on(f)");
    return std::is_same_v<K, OtherKey>;
}

template <class K, class V>
Link packed_records(const Link& stream) {
    return packed<K, V>(stream, [](const K& key, const V& value, ByteRows* parts) {
        pack(*parts, value);
        return tag_of_key(key);
    });
}

template <class K, class V>
Link packed_table(const TableParts<K, V>& table, Demand demand = Demand::new_values, bool joins_by_key = false) {
    return packed<K, Change<V>>(table.node->read(demand),
                                [joins_by_key](const K& key, const Change<V>& change, ByteRows* parts) {
                                    pack_optional(*parts, change.new_value);
                                    return joins_by_key ? tag_of_key(key) : PackedRows::plain;
                                });
}

/// The stream of what `f` makes of each `Pair`.
template <class K, class Pair, Order O, Delivery D, class F>
auto stream_of_sides(const Link& pairs, [[maybe_unused]] F f) {
    if constexpr (std::is_same_v<F, KeepPair>) {
        return Internals::make<Stream<K, Pair, O, D>>(pairs);
    } else {
        using Made = MapLogic<K, Pair, Stateless, OfSides<F>>;
        return Internals::make<StreamAfter<typename Made::Result, K, Pair, O, D>>(
            pairs.transform(transform_spec<Made>("map", std::move(f))).named_as(pairs));
    }
}

template <JoinType Type, class K, class L, Order O, Delivery D, class Other, class F>
auto stream_join(const Stream<K, L, O, D>& left, const Other& right, Within within, F f, std::optional<Ttl> ttl) {
    if constexpr (!requires { Other::delivery; }) {
        static_assert(never<Other>, "keyline: a stream joins a stream; for a table, use lookup");
        return left;
    } else if constexpr (std::is_same_v<F, Ttl>) {
        return detail::stream_join<Type>(left, right, within, KeepPair{}, f);
    } else {
        using R = typename Other::Value;
        check_same_keys<K, typename Other::Key>();
        const Link lefts = packed_records<K, L>(Internals::link(left));
        const Link rights = packed_records<K, R>(Internals::link(right));
        const Link pairs =
            unpacked(join_streams(lefts, rights, Type, packed_step<K, L, R>("join"), within.range, ttl),
                     [](const PackedRows& rows, std::size_t row) { return sides_in<Type, L, R>(rows, row); });
        return stream_of_sides<K, Sides<Type, L, R>, Order::none, weakest(D, Other::delivery)>(pairs, std::move(f));
    }
}

/// The key of a table that `found` stands for, unless it is empty.
template <class Key, class Found>
std::optional<Key> as_key(Found found) {
    if constexpr (is_a<Found, std::optional>) {
        return found ? as_key<Key>(std::move(*found)) : std::nullopt;
    } else if constexpr (std::is_convertible_v<Found, Key> && requires { Key{found}; }) {
        return std::optional<Key>(std::in_place, std::move(found));
    } else {
        static_assert(std::is_same_v<Found, Misuse>,
                      "keyline: what is looked up must have the type of the table's key, or be an optional of it; "
                      "return that from kl::on(f)");
        return std::nullopt;
    }
}

template <class Key, class F, class K, class V>
std::optional<Key> key_on([[maybe_unused]] F& on, const K& key, [[maybe_unused]] const V& value) {
    if constexpr (std::is_same_v<Key, NoKey> && std::is_same_v<F, OwnKey>)
        return NoKey{};
    else if constexpr (std::is_same_v<F, OwnKey>)
        return as_key<Key>(key);
    else
        return as_key<Key>(detail::map_value(on, key, value));
}

/// Gives what `finish(record, row)` returns for each record of a stream that is keyed as the table is.
template <bool AsOf, class Record, class K, class Row, class Tag, class Finish>
Link look_up_by_key(const Link& stream, const TableParts<K, Row>& table, Tag tag, Finish finish) {
    const Link rows = packed_table(table, AsOf ? Demand::versions : Demand::new_values);
    if constexpr (AsOf) {
        const Link records = packed<K, Record>(stream, [tag](const K& key, const Record& record, ByteRows* parts) {
            pack(*parts, record);
            return tag(key, record);
        });
        return unpacked(look_up_rows_as_of(records, rows, packed_step<K, Record, Row>("lookup_as_of")),
                        [finish](const PackedRows& found, std::size_t row) {
                            return std::optional(
                                finish(unpack<Record>(found.parts[0][row]), unpack_optional<Row>(found.parts[1][row])));
                        });
    } else {
        const Link records = packed<K, Record, 0>(
            stream, [tag](const K& key, const Record& record, ByteRows*) { return tag(key, record); });
        return unpacked(look_up_rows(records, {rows}, {}, packed_step<K, Row>("lookup")),
                        [finish](const PackedRows& found, std::size_t row) {
                            return std::optional(finish(std::move(rider_in<Record>(found, row)),
                                                        unpack_optional<Row>(found.parts[0][row])));
                        });
    }
}

template <bool AsOf, class K, class V, class TableKey, class Row, class F>
Link look_up(const Link& stream, const TableParts<TableKey, Row>& table, F on) {
    using Found = Sides<JoinType::left, V, Row>;
    if constexpr (std::is_same_v<F, OwnKey> && std::is_same_v<K, TableKey>) {
        return look_up_by_key<AsOf, V>(
            stream, table, [](const K& key, const V&) { return tag_of_key(key); },
            [](V&& value, std::optional<Row>&& row) { return Found(std::move(value), std::move(row)); });
    } else {
        // The record takes its own key along, and whether it looks anything up.
        using Record = std::tuple<K, V, bool>;
        const Link rekeyed = add_step<MapLogic, K, V>(stream, "lookup", [on](const K& key, V& value) mutable {
            const std::optional<TableKey> wanted = key_on<TableKey>(on, key, value);
            return KeyValue{wanted.value_or(TableKey{}), Record(key, std::move(value), wanted.has_value())};
        });
        return look_up_by_key<AsOf, Record>(
            rekeyed, table,
            [](const TableKey&, const Record& record) {
                return std::get<2>(record) ? PackedRows::plain : PackedRows::matches_nothing;
            },
            [](Record&& record, std::optional<Row>&& row) {
                return KeyValue{std::move(std::get<0>(record)), Found(std::move(std::get<1>(record)), std::move(row))};
            });
    }
}

template <bool AsOf, class K, class V, Order O, Delivery D, class Keyed, class Functions>
auto stream_lookup(const Stream<K, V, O, D>& stream, const Keyed& table, Functions functions) {
    return stream_of_sides<K, Sides<JoinType::left, V, typename Keyed::Value>, O, D>(
        look_up<AsOf, K, V>(Internals::link(stream), Internals::parts(table), std::move(functions.key_of)),
        std::move(functions.of_sides));
}

}  // namespace keyline::detail
