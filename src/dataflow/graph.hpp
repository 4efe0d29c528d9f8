#pragma once

#include "dataflow/operator.hpp"
#include "dataflow/sink.hpp"
#include "dataflow/source.hpp"

#include <keyline/detail/graph.hpp>

namespace keyline::dataflow {

using detail::Graph;
using detail::NodeId;

/// Where a node's input has to be.
enum class Placement : std::uint8_t {
    anywhere,
    by_key,        // On the shard that owns its key.
    whole_chunks,  // Each chunk on one shard.
    one_shard,
};

using MakeOperator = std::function<std::unique_ptr<Operator>(const Setup&)>;

/// All that the core knows about a step of a job.
struct Node {
    std::string name;
    /// Earlier nodes. Several are merged in position order.
    std::vector<NodeId> inputs;
    Placement placement = Placement::anywhere;
    bool sets_keys = false;

    /// Unset for a node that only moves records.
    MakeOperator make;
    /// An operator that may go before the exchange, and then lets records cross in any order.
    MakeOperator make_combiner;
    std::function<std::unique_ptr<Source>(const SourceSetup&)> make_source;
    std::function<std::unique_ptr<Sink>(const SinkSetup&)> make_sink;

    /// Set if it has a part in checkpoints.
    std::optional<Role> role;
    std::string definition;
    std::string description;

    /// Set if it reads the watermark.
    Wakes wakes;
    /// What it emits is ordered by time, not by the position of a record.
    bool emits_by_time = false;
    /// It also emits for records, which therefore have to be ordered by time before they reach it.
    bool needs_timed_input = false;
};

/// Numbers the node's name if another node of its role has it.
NodeId add_node(Graph& graph, Node node);

/// Its input's values are `TextColumn`s, which one shard writes in order.
NodeId add_sink(Graph& graph, NodeId input, std::string name, std::string definition, decltype(Node::make_sink) make);

}  // namespace keyline::dataflow

class keyline::detail::Graph {
public:
    std::string name;
    std::vector<dataflow::Node> nodes;
};
