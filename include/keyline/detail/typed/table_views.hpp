#pragma once

#include <keyline/detail/typed/stream_steps.hpp>
#include <keyline/detail/typed/table_folds.hpp>
#include <keyline/markers.hpp>

#include <map>

// Tables and streams that are made of a table's changes.
namespace keyline::detail {

/// `convert(key, value)` gives the optional value of another table. Where it throws, that table has no value.
template <class K, class V, class Convert>
class ConvertLogic final : public Logic {
public:
    using Converted = typename std::invoke_result_t<Convert&, const K&, V&>::value_type;

    explicit ConvertLogic(const TableSetup<Convert>& setup)
        : convert_(setup.step), keeps_versions_(*setup.demand == Demand::versions) {}

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        const auto input = Input<K, Change<V>>::of(in);
        Failures repeated;  // An old value that fails was a bad record when it was new.
        fill_changes<Converted>(in.size, out, [&](std::size_t row, Change<Converted>& change) {
            const auto convert = [&](std::optional<V>& from, std::optional<Converted>& to, Failures& failures) {
                try {
                    if (!from) return;
                    if (auto converted = convert_(input.key(row), *from)) to.emplace(std::move(*converted));
                } catch (...) {
                    note_failure(failures, row);
                }
            };
            convert(input.values[row].old_value, change.old_value, repeated);
            convert(input.values[row].new_value, change.new_value, out.failures);
            return is_change(change) || (keeps_versions_ && change.new_value);
        });
    }

private:
    Convert convert_;
    bool keeps_versions_;
};

/// Without a name, it is part of the operator before it.
template <class K, class V, class Convert>
auto convert_table(const TableParts<K, V>& table, const char* name, Convert convert) {
    using Made = ConvertLogic<K, V, Convert>;
    using Result = typename Made::Converted;
    static_assert(!is_a<Result, KeyValue>,
                  "keyline: a table has one value per key, so its keys cannot change; return a plain value, or use "
                  "group_by, or call updates() first");
    const TableSetup<Convert> setup{convert};
    TableParts<K, Result> parts{
        std::make_shared<TableNode>(table.node, TransformSpec{name, factory<Logic, Made>(setup)}, setup.demand),
        [convert, get = table.get](const K& key, const ReadState& read) {
            std::optional<V> value = get(key, read);
            return value ? Convert(convert)(key, *value) : std::nullopt;
        }};
    if constexpr (std::is_same_v<Result, V>) parts.state = table.state;
    return parts;
}

template <class K, class V, class F>
auto map_table(const TableParts<K, V>& table, const char* name, F f) {
    return convert_table(table, name, [f](const K& key, V& value) mutable {
        return std::optional<decltype(detail::map_value(f, key, value))>(std::in_place,
                                                                         detail::map_value(f, key, value));
    });
}

template <class K, class V, class F>
TableParts<K, V> filter_table(const TableParts<K, V>& table, F f) {
    return convert_table(table, "filter", [f](const K& key, V& value) mutable {
        return detail::passes(f, key, value) ? std::optional<V>(std::in_place, std::move(value)) : std::nullopt;
    });
}

template <class K, class V, class F>
auto filter_map_table(const TableParts<K, V>& table, F f) {
    return convert_table(table, "filter_map",
                         [f](const K& key, V& value) mutable { return detail::map_optional(f, key, value); });
}

template <class K, class V, class F>
TableParts<K, V> inspect_table(const TableParts<K, V>& table, F f) {
    auto look = [f](const K& key, const Change<V>& change) mutable {
        if (change.new_value && is_change(change)) detail::call(f, key, *change.new_value);
    };
    using Made = VisitLogic<K, Change<V>, Stateless, decltype(look), false>;
    const Link changes = table.node->read(Demand::new_values).transform({"inspect", factory<Logic, Made>(look)});
    return {std::make_shared<TableNode>(changes, table.node), table.get, table.state};
}

/// Values only grow, so the key appears once, and the same value again is no change.
template <class K, class V>
TableParts<K, V> reached_table(const TableParts<K, V>& table, V threshold) {
    static_assert(is_comparable<V>(), "keyline: reaches needs values that have == and <; map them to such a type");
    return convert_table(table, "reaches", [threshold](const K&, const V& value) -> std::optional<V> {
        if constexpr (is_comparable<V>()) {
            if (value < threshold) return std::nullopt;
        }
        return threshold;
    });
}

/// A key's last value, from a table's changes.
template <class V>
struct LastValue {
    using Value = V;
    using State = std::optional<V>;
    static constexpr bool can_merge = false;

    template <class K>
    void add(const K&, State& state, const Change<V>& change) {
        state = change.new_value;
    }
    template <class K>
    State result(const K&, const State& state) {
        return state;
    }
};

template <class K, class V>
TableParts<K, V> final_table(const TableParts<K, V>& table, bool is_last_reader) {
    WindowSpec last;
    last.name = "final";
    last.make = factory<Aggregator, FoldAggregator<K, Change<V>, LastValue<V>, AsChange>>(LastValue<V>{});
    last.state = table.state;
    if constexpr (flaw_of<V>() == Flaw::none) {
        if (!last.state.type) last.state = state_spec<K, std::optional<V>>(AutomaticEncoding<std::optional<V>>{});
    }
    return {table.node->final(is_last_reader, std::move(last)),
            not_stored<K, V>("the result of final() keeps no state to read; pass the table that final() was called on"),
            table.state};
}

template <Bound B, class K, class V>
KeyedSingleton<K, V, B> handle_of(TableParts<K, V> table) {
    return Internals::make<KeyedSingleton<K, V, B>>(std::move(table));
}

/// What is computed from a `bounded` table has to show no values on the way, in order to be one too.
template <Bound B, class K, class V>
KeyedSingleton<K, V, B> with_bound(const TableParts<K, V>& table) {
    if constexpr (B == Bound::bounded)
        return handle_of<B>(final_table(table, table.node.use_count() == 1));
    else
        return handle_of<B>(table);
}

template <class K, class V>
Link new_values_of(const TableParts<K, V>& table) {
    return add_step<FilterMapLogic, K, Change<V>>(
        table.node->read(Demand::new_values), "updates", [](const K&, Change<V>& change) -> std::optional<V> {
            return is_change(change) ? std::move(change.new_value) : std::nullopt;
        });
}

template <class K, class V>
Link changes_of(const TableParts<K, V>& table) {
    Link all = table.node->read(Demand::changes);
    if constexpr (!is_comparable<V>()) return all;
    return add_step<FilterLogic, K, Change<V>>(all, "changes",
                                               [](const K&, const Change<V>& change) { return is_change(change); });
}

/// Of a table whose values are fixed.
template <class K, class V>
Link keys_of(const TableParts<K, V>& table) {
    return add_step<FilterMapLogic, K, Change<V>>(
        table.node->read(Demand::keys).followed(), "keys", [](const K& key, const Change<V>& change) {
            return change.old_value ? std::nullopt : std::optional(KeyValue{NoKey{}, key});
        });
}

template <class K, class V>
TableParts<NoKey, std::uint64_t> key_count_of(const TableParts<K, V>& table) {
    using Step = KeyValue<NoKey, std::uint64_t>;
    const Link steps = add_step<FilterMapLogic, K, Change<V>>(
        table.node->read(Demand::keys).followed(), "keys", [](const K&, const Change<V>& change) {
            const bool stays = change.old_value && change.new_value;
            return stays ? std::nullopt : std::optional(Step{{}, change.new_value ? 1 : ~std::uint64_t{0}});
        });
    return fold_table<NoKey, std::uint64_t>("key_count", steps,
                                            make_fold<std::uint64_t>(std::uint64_t{0}, std::plus{}));
}

template <class K, class V>
using WholeTable = std::map<K, V, std::conditional_t<std::totally_ordered<K>, std::less<K>, KeyOrder>>;

template <class K, class V>
TableParts<NoKey, WholeTable<K, V>> whole_table(const TableParts<K, V>& table) {
    using Entry = std::pair<K, std::optional<V>>;
    const Link entries = add_step<MapLogic, K, Change<V>>(
        table.node->read(Demand::new_values).followed(), "entries",
        [](const K& key, Change<V>& change) { return KeyValue{NoKey{}, Entry(key, std::move(change.new_value))}; });
    const auto apply = [](WholeTable<K, V>& whole, const Entry& entry) {
        if (entry.second)
            whole.insert_or_assign(entry.first, *entry.second);
        else
            whole.erase(entry.first);
    };
    return fold_table<NoKey, Entry>("into_singleton", entries, make_fold<Entry>(WholeTable<K, V>{}, apply));
}

}  // namespace keyline::detail
