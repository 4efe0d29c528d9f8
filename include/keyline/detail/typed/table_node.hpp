#pragma once

#include <keyline/change.hpp>
#include <keyline/detail/typed/aggregator.hpp>
#include <keyline/detail/typed/link.hpp>

namespace keyline::detail {

/// How much of a table's changes its readers need. It is settled when the job starts.
enum class Demand : std::uint8_t { nothing, new_values, changes };

/// The part of a table that needs no types, shared by the copies of its handle. Its node gives `Change`s.
class TableNode {
public:
    /// A fold, which `running` keeps up to date, as `demand` says. `final` gives only its last values.
    TableNode(const Link& input, KeyedSpec running, std::optional<Ttl> ttl, WindowSpec final,
              std::shared_ptr<Demand> demand);
    /// A table whose changes come from those of `parent`, if it has one.
    TableNode(Link changes, std::shared_ptr<TableNode> parent);

    Link read(Demand demand);
    void rename(std::string name);

    /// A table of the values when input ends, which `from_changes` computes unless they can be had more cheaply.
    std::shared_ptr<TableNode> final(bool is_last_reader, WindowSpec from_changes);

    /// The node that has the state. Throws `Error` unless it is in this graph.
    NodeId state_node(const Graph* graph) const;

private:
    Link changes();

    Link link_;  // For a fold, its input.
    std::shared_ptr<TableNode> parent_;

    // Of a fold.
    std::shared_ptr<DeferredNode> running_;
    std::optional<WindowSpec> final_;
    std::shared_ptr<Demand> demand_;
};

/// A running fold, which copies only those values that are read.
template <class K, class V, class Folding>
class TableLogic final : public Logic {
public:
    struct Setup {
        Folding folding;
        std::shared_ptr<const Demand> demand;
    };

    explicit TableLogic(const Setup& setup) : folding_(setup.folding), demand_(*setup.demand) {}

    void apply(Records& in, std::size_t, void* const* states, Produced& out) override {
        const auto input = Input<K, V, State>::of(in, states);
        if (demand_ == Demand::nothing) {
            const auto add = [this](const K& key, const V& value, State& state) { folding_.add(key, state, value); };
            each_row(in.size, out.failures, [&](std::size_t row) { input.run(add, row); });
            out.rows.emplace();
            return;
        }
        const auto change = [this, keeps_old = demand_ == Demand::changes](const K& key, const V& value, State& state) {
            State old_value = keeps_old ? state : State();
            folding_.add(key, state, value);
            return Change<Value>{std::move(old_value), state};
        };
        Filler<Change<Value>, false>::fill(in.size, out,
                                           [change, input](std::size_t row) { return input.run(change, row); });
    }

    void expire(const Groups& groups, Produced& out) override {
        if (demand_ == Demand::nothing) return;
        Filler<Change<Value>, true>::fill(groups.keys.size(), out,
                                          [&](std::size_t row) -> std::optional<Change<Value>> {
                                              const State& state = *static_cast<const State*>(groups.states[row]);
                                              if (!state) return std::nullopt;
                                              return Change<Value>{state, std::nullopt};
                                          });
    }

private:
    using Value = typename Folding::Value;
    using State = std::optional<Value>;

    Folding folding_;
    Demand demand_;
};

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

/// Makes a window's result the appearance of a key.
struct AsChange {
    template <class V>
    static Change<V> of(V value, Micros, Micros) {
        return {std::nullopt, std::optional<V>(std::in_place, std::move(value))};
    }
};

/// `convert(key, value)` on both sides of a change. It gives an optional, and a change with neither side is dropped.
template <class K, class V, class Convert>
auto convert_change(Convert& convert, const K& key, Change<V>& change) {
    using Converted = typename decltype(convert(key, *change.new_value))::value_type;
    Change<Converted> converted;
    try {
        if (change.old_value) converted.old_value = convert(key, *change.old_value);
    } catch (const std::bad_alloc&) {
        throw;
    } catch (...) {
        // It was a bad record when it was new, and this record is not to blame.
        converted.old_value.reset();
    }
    if (change.new_value) converted.new_value = convert(key, *change.new_value);
    return converted.old_value || converted.new_value ? std::optional(std::move(converted)) : std::nullopt;
}

}  // namespace keyline::detail
