#pragma once

#include <keyline/detail/typed/join_steps.hpp>

// Joins of tables with tables.
namespace keyline::detail {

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

/// `get` reads a join by key from its own state, and one by a foreign key from its two sides.
template <JoinType Type, class K, class L, class OtherKey, class R, class F>
TableParts<K, Sides<Type, L, R>> joined_pairs(const TableParts<K, L>& left, const TableParts<OtherKey, R>& right,
                                              F on) {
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
    const auto node = std::make_shared<TableNode>(changes);
    node->set_holder(by_key ? holder_at(joined) : left.node->holder());
    if constexpr (by_key) {
        return {node, stored_in<K>(node->holder(), [](std::string_view state) {
                    const auto [own, other] = sides_of_key(state);
                    return sides_of<Type, L, R>(unpack_optional<L>(own), unpack_optional<R>(other));
                })};
    } else {
        return {node, [on, get_left = left.get, get_right = right.get](const K& key, const ReadState& read) {
                    std::optional<L> row = get_left(key, read);
                    F copy = on;
                    const std::optional<OtherKey> wanted = row ? key_on<OtherKey>(copy, key, *row) : std::nullopt;
                    return sides_of<Type, L, R>(std::move(row), wanted ? get_right(*wanted, read) : std::nullopt);
                }};
    }
}

constexpr Bound bound_of_join(JoinType type, Bound left, Bound right, bool by_key) {
    const Bound both = weakest(left, right);
    if (both == Bound::bounded || (type == JoinType::inner && both == Bound::bounded_value)) return both;
    const bool may_lose_match = type == JoinType::inner && !by_key && left > Bound::bounded_value;
    return may_lose_match ? Bound::unbounded : weakest(type == JoinType::left ? left : both, Bound::monotonic_keys);
}

template <JoinType Type, class K, class V, Bound B, class Other, class KeyOf, class F>
auto table_join(const KeyedSingleton<K, V, B>& left, const Other& right, JoinFunctions<KeyOf, F> functions) {
    constexpr bool by_key = std::is_same_v<KeyOf, OwnKey>;
    static_assert(by_key || Type != JoinType::outer,
                  "keyline: a row that nothing refers to would have no key; by foreign key, use join or left_join");
    if constexpr (!requires { Other::bound; }) {
        static_assert(never<Other>,
                      "keyline: a table joins a table; to add its rows to a stream, call stream.lookup(table)");
        return left;
    } else {
        constexpr Bound joined = bound_of_join(Type, B, Other::bound, by_key);
        auto pairs =
            with_bound<joined>(joined_pairs<Type>(Internals::parts(left), Internals::parts(right), functions.key_of));
        if constexpr (std::is_same_v<F, KeepPair>)
            return pairs;
        else
            return handle_of<joined>(map_sides(Internals::parts(pairs), std::move(functions.of_sides)));
    }
}

}  // namespace keyline::detail
