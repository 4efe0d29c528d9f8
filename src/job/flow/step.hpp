#pragma once

#include "dataflow/building.hpp"
#include "job/flow/formula.hpp"
#include "job/yaml/types.hpp"

#include <functional>

namespace keyline::job {

/// The output of a step, once it is in the graph.
struct Flow {
    detail::NodeId node = 0;
    /// A table that arrives as its last rows, once each and in key order, because nothing needs its changes.
    bool settled = false;
    /// The node that put its sources' records in time order. The plan passes it through a step with one input.
    std::optional<detail::NodeId> sorted_by = {};
    /// Of a table: the text of the steps since the one that keeps it.
    std::string derivation{};
};

/// Where a step adds itself.
struct Wiring {
    detail::Graph& graph;
    std::vector<Flow> inputs;
    Needs later;
    std::vector<std::string>& warnings;

    const Flow& input() const { return inputs.front(); }
};

/// A checked source, step, merge or sink. Its constructor checks it, and throws `Error`. The graph's logic points back
/// at it from every shard, so it does not change afterwards.
class Step {
public:
    Step() = default;
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    virtual ~Step() = default;

    const Shape& shape() const { return shape_; }
    /// What it reads of its first input and of any other, given what is read of its output.
    virtual Needs needs(const Needs& later) const = 0;
    virtual Needs other_needs(const Needs& later) const { return needs(later); }
    virtual Flow build(const Wiring& wiring) const = 0;

protected:
    Shape shape_;
};

struct Function;

/// One item of `steps`, with what is needed to check it.
struct StepSite {
    const YamlNode& entries;
    /// The verb's entry, which is its argument; or the verb itself if it stands alone.
    const YamlNode& argument;
    std::string_view verb;
    /// Of its state, and of the step in messages.
    std::string name;
    const Shape& input;
    /// What the argument names, if the verb has a second input.
    const Shape* other = nullptr;
    const Types& types;
    const std::vector<Function>& functions;
    /// Bad records are set aside, so a step must leave no trace of them.
    bool rejects;

    /// These throw `Error` unless the input is so.
    void need_stream() const;
    void need_table() const;
    void need_record() const;
    void need_key() const;

    /// The step's `as`, for a step that adds a field to records. Throws `Error`.
    const std::string& added_field() const;

    /// The step's `ttl`, by the best clock that its input has. Throws `Error`.
    std::optional<detail::TimeToLive> ttl() const { return ttl(input); }
    std::optional<detail::TimeToLive> ttl(const Shape& records) const;
};

/// Each shard gets its own copy, so it may hold scratch space.
using Apply = std::function<void(Records& in, std::size_t begin, void* const* states, Produced& out)>;
detail::Factory<detail::Logic> logic_of(Apply apply);

/// Adds a step that has no state and at most one output for each row.
detail::NodeId add_stateless(detail::Graph& graph, detail::NodeId input, std::string name, bool sets_keys,
                             std::function<void(Batch& batch, Produced& out)> apply);

/// The input of a stateful step, with null keys if it has none.
detail::NodeId with_keys(detail::Graph& graph, detail::NodeId input, const Shape& shape, const std::string& name);

detail::ReadKeys key_reader(const row::Type& key);

/// Adds a step with a state for each key, which is of the type `key`.
detail::NodeId add_stateful(detail::Graph& graph, detail::NodeId input, const std::string& name,
                            detail::Factory<detail::Logic> make, detail::StateSpec state, const row::Type& key,
                            std::optional<detail::TimeToLive> ttl);

/// A `stored_row` for each key. `kind` starts its definition.
detail::StateSpec row_state(std::string_view kind, const row::Type& row, const row::Type& key);

/// Warns if the order in which a step gets its records depends on timing.
void warn_if_interleaved(const Wiring& wiring, const Shape& input, const YamlNode& step);

}  // namespace keyline::job
