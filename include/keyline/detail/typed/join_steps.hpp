#pragma once

#include <keyline/detail/typed/table_views.hpp>
#include <keyline/joins.hpp>

// Joins and lookups. Each gives a `std::pair` of its two sides, which a user's function may then map.
namespace keyline::detail {

/// In place of the function of a join's two sides.
struct KeepPair {};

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

template <JoinType Type, class K, class L, class R>
Link stream_join(const Link& left, const Link& right, Within within, std::optional<Ttl> ttl) {
    return unpacked(join_streams(packed_records<K, L>(left), packed_records<K, R>(right), Type,
                                 packed_step<K, L, R>("join"), within.range, ttl),
                    [](const PackedRows& rows, std::size_t row) { return sides_in<Type, L, R>(rows, row); });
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

/// In place of the function of `kl::on`.
struct OwnKey {};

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

/// For a table whose values are fixed, and are keys of the other.
template <class K, class V, class TableKey, class Row>
auto look_up_once(const TableParts<K, V>& entries, const TableParts<TableKey, Row>& table) {
    using Found = Sides<JoinType::left, V, Row>;
    const Link found = look_up<false, K, V>(new_values_of(entries), table, std::identity{});
    const Link changes =
        add_step<MapLogic, K, Found>(found, "lookup", [](const K&, Found& pair) { return appearing(std::move(pair)); });
    return TableParts<K, Found>{
        std::make_shared<TableNode>(changes),
        not_stored<K, Found>("lookup_keyed_singleton does not keep its results; read entries().first() of it")};
}

template <class K, class Pair, class F>
auto map_sides(const TableParts<K, Pair>& pairs, F f) {
    return convert_table(pairs, "", [step = OfSides<F>{std::move(f)}](const K& key, Pair& sides) mutable {
        return std::optional<decltype(step(key, sides))>(std::in_place, step(key, sides));
    });
}

/// `get` reads both sides, so the joined rows are kept nowhere.
template <JoinType Type, class K, class L, class OtherKey, class R, class F>
TableParts<K, Sides<Type, L, R>> table_join(const TableParts<K, L>& left, const TableParts<OtherKey, R>& right, F on) {
    using Joined = Sides<Type, L, R>;
    constexpr bool by_key = std::is_same_v<F, OwnKey>;
    Link left_rows;
    if constexpr (by_key) {
        check_same_keys<K, OtherKey>();
        left_rows = packed_table(left, Demand::new_values, true);
    } else {
        using Referring = std::pair<L, std::optional<OtherKey>>;
        const auto referring = convert_table(left, "join", [on](const K& key, L& row) mutable {
            std::optional<OtherKey> foreign = key_on<OtherKey>(on, key, row);
            return std::optional(Referring(std::move(row), std::move(foreign)));
        });
        left_rows = packed<K, Change<Referring>, 2>(referring.node->read(Demand::new_values),
                                                    [](const K&, const Change<Referring>& change, ByteRows* parts) {
                                                        const std::optional<Referring>& row = change.new_value;
                                                        if (row && row->second)
                                                            write_key(parts[1].bytes(), *row->second);
                                                        parts[1].end_row();
                                                        if (row)
                                                            pack(parts[0], row->first);
                                                        else
                                                            parts[0].end_row();
                                                        return PackedRows::plain;
                                                    });
    }
    PackedStep step = packed_step<K, L, R>("table_join");
    if constexpr (!by_key) step.definition += " on " + definition_of<OtherKey>();
    const Link joined = join_tables(left_rows, packed_table(right, Demand::new_values, by_key), Type, std::move(step),
                                    by_key ? std::nullopt : std::optional(WordKey<OtherKey>));
    const Link changes = unpacked(joined, [](const PackedRows& rows, std::size_t row) {
        const bool is_same = rows.parts[0][row] == rows.parts[2][row] && rows.parts[1][row] == rows.parts[3][row];
        return is_same
                   ? std::nullopt
                   : std::optional(Change<Joined>{sides_in<Type, L, R>(rows, row, 2), sides_in<Type, L, R>(rows, row)});
    });
    const auto get = [on, get_left = left.get, get_right = right.get](const K& key, const ReadState& read) {
        std::optional<L> row = get_left(key, read);
        std::optional<OtherKey> wanted;
        [[maybe_unused]] F copy = on;
        if constexpr (!by_key) {
            if (row) wanted = key_on<OtherKey>(copy, key, *row);
        } else if constexpr (std::is_same_v<K, OtherKey>) {
            if (!row || tag_of_key(key) == PackedRows::plain) wanted.emplace(key);
        }
        return sides_of<Type, L, R>(std::move(row), wanted ? get_right(*wanted, read) : std::nullopt);
    };
    const auto node = std::make_shared<TableNode>(changes);
    node->add_holders(left.node->holders());
    if (Type == JoinType::outer) node->add_holders(right.node->holders());
    return {node, get};
}

constexpr Bound bound_of_join(JoinType type, Bound left, Bound right, bool by_key) {
    const Bound both = weakest(left, right);
    if (both == Bound::bounded || (type == JoinType::inner && both == Bound::bounded_value)) return both;
    const bool may_lose_match = type == JoinType::inner && !by_key && left > Bound::bounded_value;
    return may_lose_match ? Bound::unbounded : weakest(type == JoinType::left ? left : both, Bound::monotonic_keys);
}

}  // namespace keyline::detail
