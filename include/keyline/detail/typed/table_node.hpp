#pragma once

#include <keyline/detail/states_of_run.hpp>
#include <keyline/detail/typed/link.hpp>
#include <keyline/detail/typed/sameness.hpp>

// What the handle of a table holds.
namespace keyline::detail {

/// How much of a table's changes its readers need, as bits. It is settled when the job starts.
enum class Demand : std::uint8_t {
    nothing,
    keys,        // That a key appears or vanishes.
    new_values,  // Every change, perhaps without its old value.
    changes,
    /// Also a value that is set again. Where times are out of order, that may be a change as of its time.
    versions = 7,
};

/// What a logic that gives a table's changes is made from.
template <class Step>
struct TableSetup {
    Step step;
    std::shared_ptr<Demand> demand = std::make_shared<Demand>(Demand::nothing);
};

/// False only where `Demand::versions` lets that through.
template <class V>
bool is_change(const Change<V>& change) {
    return change.old_value && change.new_value ? !is_same_value(*change.old_value, *change.new_value)
                                                : change.old_value || change.new_value;
}

/// The part of a table that needs no types, shared by the copies of its handle. Its node gives `Change`s.
class TableNode {
public:
    /// A state per key, which `running` keeps up to date, as `demand` says. `final` gives only its last values.
    TableNode(const Link& input, KeyedSpec running, std::optional<Ttl> ttl, std::optional<WindowSpec> final,
              std::shared_ptr<Demand> demand);
    /// A node that gives all changes, or what `demand` says.
    explicit TableNode(Link changes, std::shared_ptr<Demand> demand = nullptr);
    /// A node that passes on the changes of `parent`.
    TableNode(Link changes, std::shared_ptr<TableNode> parent);
    /// A table whose changes `step` makes of those of `parent`. Without a name, it is named as its parent is.
    TableNode(std::shared_ptr<TableNode> parent, TransformSpec step, std::shared_ptr<Demand> demand);

    Link read(Demand demand);
    void rename(std::string name);

    /// A table of the values when input ends, which `from_changes` computes unless they can be had more cheaply.
    std::shared_ptr<TableNode> final(bool is_last_reader, WindowSpec from_changes);

    /// The node that has the state, if it was made by the first constructor.
    std::shared_ptr<const DeferredNode> running() const { return running_; }
    /// Throws `Error` unless it is in this graph.
    void check_job(const Graph* graph) const;

    /// The node that has a state for each of its keys. It is unset if the table is kept nowhere.
    using Holder = std::shared_ptr<const DeferredNode>;
    Holder holder() const;
    /// For a node that has neither a state nor a parent.
    void set_holder(Holder holder) { holder_ = std::move(holder); }
    /// Calls `visit` for each of the holder's keys, with a way to read states that already has the one that was found.
    void scan_keys(const StatesOfRun& states,
                   const std::function<bool(std::string_view key, const ReadState& read)>& visit) const;

private:
    Link changes();
    std::optional<Link> fold_again(const std::string& name) const;

    Link link_;  // With a state, its input.
    std::shared_ptr<TableNode> parent_;
    std::optional<TransformSpec> step_;
    std::shared_ptr<Demand> demand_;
    Holder holder_;

    // With a state.
    std::shared_ptr<DeferredNode> running_;
    std::optional<WindowSpec> final_;
};

inline TableNode::Holder holder_at(const Link& link) {
    return std::make_shared<DeferredNode>(DeferredNode{.spec = {}, .added = link.node});
}

/// A table, whatever its bound.
template <class K, class V>
struct TableParts {
    using Value = V;

    std::shared_ptr<TableNode> node;
    /// Gives a key's value from the states of the operators that the table comes from.
    std::function<std::optional<V>(const K& key, const ReadState& read)> get;
    /// How to keep an optional value, where that is known from a fold, which may have been given a serializer.
    StateSpec state{};
};

/// For `TableParts::get`: `decode(state)` gives the optional value.
template <class K, class Decode>
auto stored_in(std::shared_ptr<const DeferredNode> node, Decode decode) {
    return [node = std::move(node), decode = std::move(decode)](const K& key, const ReadState& read) {
        const std::optional<std::string> state = read(*node->added, stored::view(bytes_of_key(key)));
        return state ? decode(*state) : std::nullopt;
    };
}

[[noreturn]] void throw_error(const char* message);

/// The same for a table that keeps no values.
template <class K, class V>
auto not_stored(const char* message) {
    return [message](const K&, const ReadState&) -> std::optional<V> { throw_error(message); };
}

}  // namespace keyline::detail
