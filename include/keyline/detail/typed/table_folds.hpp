#pragma once

#include <keyline/detail/typed/aggregator.hpp>
#include <keyline/detail/typed/packing.hpp>
#include <keyline/detail/typed/table_node.hpp>
#include <keyline/detail/typed/tallied.hpp>

// How a stream becomes a table.
namespace keyline::detail {

/// Fills `out` with changes. `make(row, change)` sets the sides of an empty one, and says whether it is kept. That is
/// done in place, since copying an optional just after writing its parts stalls the processor.
template <class V, class Make>
[[gnu::always_inline]] inline void fill_changes(std::size_t size, Produced& out, Make make) {
    Output<Change<V>> output;
    output.reserve(size);
    Change<V>* const changes = output.values.data();
    std::uint32_t* const rows = out.rows.emplace(size).data();
    {
        Tally<Change<V>> tally{output};
        each_row(size, out.failures, [&](std::size_t row) {
            const auto destroy = [](Change<V>* change) { change->~Change(); };
            std::unique_ptr<Change<V>, decltype(destroy)> change(new (changes + tally.count) Change<V>);
            if (!make(row, *change)) return;
            static_cast<void>(change.release());
            rows[tally.count++] = static_cast<std::uint32_t>(row);
        });
    }
    out.rows->resize(output.values.size());
    output.finish(out);
}

/// A running fold, which copies only those values that are read.
template <class K, class V, class Folding>
class TableLogic final : public Logic {
public:
    explicit TableLogic(const TableSetup<Folding>& setup) : folding_(setup.step), demand_(*setup.demand) {}

    void apply(Records& in, std::size_t, void* const* states, Produced& out) override {
        const auto input = Input<K, V, State>::of(in, states);
        if (demand_ == Demand::nothing) {
            const auto add = [this](const K& key, const V& value, State& state) { folding_.add(key, state, value); };
            each_row(in.size, out.failures, [&](std::size_t row) { input.run(add, row); });
            out.rows.emplace();
            return;
        }
        const auto add = [this, demand = demand_](const K& key, const V& value, State& state, Change<Value>& change) {
            const bool is_unread = demand == Demand::keys && state;
            if (state && !is_unread && (demand >= Demand::changes || is_comparable<Value>()))
                change.old_value.emplace(*state);
            folding_.add(key, state, value);
            if (is_unread ||
                (demand != Demand::versions && change.old_value && is_same_value(*change.old_value, *state)))
                return false;
            change.new_value.emplace(*state);
            return true;
        };
        fill_changes<Value>(
            in.size, out, [add, input](std::size_t row, Change<Value>& change) { return input.run(add, row, change); });
    }

    void expire(const Groups& groups, Produced& out) override {
        if (demand_ == Demand::nothing) return;
        fill_changes<Value>(groups.keys.size(), out, [&](std::size_t row, Change<Value>& change) {
            const State& state = *static_cast<const State*>(groups.states[row]);
            if (state) change.old_value.emplace(*state);
            return state.has_value();
        });
    }

private:
    using Value = typename Folding::Value;
    using State = std::optional<Value>;

    Folding folding_;
    Demand demand_;
};

template <class V>
Change<V> appearing(V value) {
    return {std::nullopt, std::optional<V>(std::in_place, std::move(value))};
}

/// Makes a window's result the appearance of a key.
struct AsChange {
    template <class V>
    static Change<V> of(V value, Micros, Micros) {
        return appearing(std::move(value));
    }
};

/// The table of a `Fold` or a `Reduce`.
template <class K, class V, class Folding, class... Options>
auto fold_table(const char* name, const Link& input, Folding folding, const Options&... options) {
    using Value = typename Folding::Value;
    check_value<Value>();
    const auto encoding = encoding_in<Value>(options...);
    const OptionalEncoding<Value, std::remove_const_t<decltype(encoding)>> optional{encoding};
    const TableSetup<Folding> setup{folding};
    StateSpec state = state_spec<K, std::optional<Value>>(optional);
    const auto node = std::make_shared<TableNode>(
        input, KeyedSpec{{name, factory<Logic, TableLogic<K, V, Folding>>(setup)}, state, {}, read_keys<K>},
        ttl_in(options...), window_spec<K, V, AsChange>(name, {}, std::move(folding), encoding), setup.demand);
    const auto decode = [optional](std::string_view bytes) { return optional.read(bytes); };
    return TableParts<K, Value>{node, stored_in<K>(node->running(), decode), std::move(state)};
}

struct Replace {
    template <class V>
    void operator()(V& latest, const V& value) const {
        latest = value;
    }
};

/// `step(key, accumulator, value)` gets an optional `A`, and says whether the key is complete. The state counts 1 then.
template <class K, class V, class A, class Step, bool KeepsValue, bool ExpiryDeletes>
class EarlyStopLogic final : public Logic {
public:
    explicit EarlyStopLogic(const TableSetup<Step>& setup) : step_(setup.step) {}

    void apply(Records& in, std::size_t, void* const* states, Produced& out) override {
        const auto input = Input<K, V, State>::of(in, states);
        const auto add = [this](const K& key, V& value, State& state, Change<A>& change) {
            if (state.count != 0 || !step_(key, state.value, value)) return false;
            state.count = 1;
            if constexpr (KeepsValue) {
                change.new_value.emplace(*state.value);
            } else {
                change.new_value.emplace(std::move(*state.value));
                state.value.reset();
            }
            return true;
        };
        fill_changes<A>(in.size, out,
                        [add, input](std::size_t row, Change<A>& change) { return input.run(add, row, change); });
    }

    void expire([[maybe_unused]] const Groups& groups, [[maybe_unused]] Produced& out) override {
        if constexpr (ExpiryDeletes) {
            fill_changes<A>(groups.keys.size(), out, [&](std::size_t row, Change<A>& change) {
                const State& state = *static_cast<const State*>(groups.states[row]);
                if (state.count != 0) change.old_value.emplace(*state.value);
                return state.count != 0;
            });
        }
    }

private:
    using State = Tallied<std::optional<A>>;

    Step step_;
};

struct TakeFirst {
    template <class V>
    bool operator()(const auto&, std::optional<V>& first, V& value) const {
        first.emplace(std::move(value));
        return true;
    }
};

template <class A, class F>
struct FoldUntil {
    template <class K, class V>
    bool operator()(const K& key, std::optional<A>& accumulator, const V& value) {
        constexpr bool is_right = requires {
            requires Takes<F, K, A&, const V&> && !CopiesAccumulator<F, K, A, V>;
            requires std::is_same_v<decltype(detail::call(function, key, *accumulator, value)), bool>;
        };
        static_assert(is_right,
                      "keyline: the function of fold_early_stop must take (Accumulator&, value) or (key, "
                      "Accumulator&, value), and return a bool that says whether the key is complete");
        if (!accumulator) accumulator.emplace(initial);
        if constexpr (is_right) return detail::call(function, key, *accumulator, value);
        return false;
    }

    A initial;
    F function;
};

/// The table of `first` or `fold_early_stop`. A complete accumulator that owns memory is not kept.
template <class K, class V, class A, class Step, class... Options>
TableParts<K, A> early_stop_table(const char* name, const Link& input, Step step, const Options&... options) {
    check_value<A>();
    constexpr bool keeps_value = std::is_same_v<Step, TakeFirst> || Flat<A> || has_ttl<Options...>;
    using Made = EarlyStopLogic<K, V, A, Step, keeps_value, has_ttl<Options...>>;
    using Optional = OptionalEncoding<A, decltype(encoding_in<A>(options...))>;
    const Optional optional{encoding_in<A>(options...)};
    const TableSetup<Step> setup{std::move(step)};
    const auto node = std::make_shared<TableNode>(
        input,
        KeyedSpec{{.name = name, .make = factory<Logic, Made>(setup), .delays = !std::is_same_v<Step, TakeFirst>},
                  tallied_spec<K, Nothing>(optional, DefaultOf<std::optional<A>>{}),
                  {},
                  read_keys<K>},
        duration_in<std::conditional_t<has_ttl<Options...>, Ttl, Horizon>>(options...), std::nullopt, setup.demand);

    TableParts<K, A> parts{node, {}, state_spec<K, std::optional<A>>(optional)};
    if constexpr (keeps_value) {
        parts.get = stored_in<K>(node->running(), [optional](std::string_view bytes) {
            auto state = TalliedEncoding<std::optional<A>, Nothing, Optional>{optional}.read(bytes);
            return state.count != 0 ? std::move(state.value) : std::nullopt;
        });
    } else {
        parts.get = not_stored<K, A>(
            "fold_early_stop does not keep a complete value that owns memory; read entries().first() of it");
    }
    return parts;
}

/// The table of a node that `add_latest` made. `decode(row)` gives the `V` of a packed row; any thread may call it.
template <class K, class V, class Decode>
TableParts<K, V> table_of_latest(const Link& latest, Decode decode) {
    const auto optional = [decode](std::string_view row) {
        return row.empty() ? std::nullopt : std::optional<V>(std::in_place, decode(row));
    };
    const auto demand = std::make_shared<Demand>(Demand::nothing);
    const Link changes = unpacked(latest, [optional, demand](const PackedRows& rows, std::size_t row) {
        const std::string_view after = rows.parts[0][row];
        const std::string_view before = rows.parts[1][row];
        const bool is_unread = *demand == Demand::nothing || (after == before && *demand != Demand::versions);
        return is_unread ? std::nullopt : std::optional(Change<V>{optional(before), optional(after)});
    });
    const auto node = std::make_shared<TableNode>(changes, demand);
    node->set_holder(holder_at(latest));
    return {node, stored_in<K>(node->holder(), optional)};
}

/// The same for rows that `pack` wrote.
template <class K, class V>
TableParts<K, V> table_of_latest(const Link& latest) {
    return table_of_latest<K, V>(latest, [](std::string_view row) { return read_state<V>(row); });
}

/// The table of a stream of optional values.
template <class K, class V>
TableParts<K, V> upsert_table(const Link& input, std::optional<Ttl> ttl) {
    const Link rows = packed<K, std::optional<V>>(input, [](const K&, const std::optional<V>& value, ByteRows* parts) {
        pack_optional(*parts, value);
        return PackedRows::plain;
    });
    return table_of_latest<K, V>(latest_rows(rows, packed_step<K, V>("into_table"), ttl));
}

}  // namespace keyline::detail
