#include "dataflow/run/outline.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace keyline::dataflow {
namespace {

/// For each node, the one that names its step. That is itself unless it only helps another.
std::vector<NodeId> heads_of(const std::vector<Node>& nodes) {
    std::vector<NodeId> heads(nodes.size());
    std::iota(heads.begin(), heads.end(), 0);
    std::vector<std::optional<NodeId>> first_readers(nodes.size());  // That have names.
    for (NodeId id = nodes.size(); id-- > 0;) {
        const Node& node = nodes[id];
        if (node.stands_for) heads[id] = *node.stands_for;
        if (node.prepares) heads[id] = first_readers[id].value_or(id);
        for (const NodeId companion : node.companions) heads[companion] = id;
        for (const NodeId input : node.inputs) {
            if (const auto reader = node.name.empty() ? first_readers[id] : id) first_readers[input] = reader;
            // A sink's input is its encoder.
            if (node.make_sink && !nodes[input].role) heads[input] = id;
        }
    }
    for (NodeId& head : heads) {
        for (std::size_t hops = 0; heads[head] != head && hops < heads.size(); ++hops) head = heads[head];
    }
    return heads;
}

/// The steps whose records reach the nodes of this one.
std::vector<std::size_t> inputs_of(const std::vector<Node>& nodes, const std::vector<NodeId>& members,
                                   const std::map<NodeId, std::size_t>& step_of) {
    std::vector<std::size_t> inputs;
    std::vector<bool> seen(nodes.size());
    for (std::vector<NodeId> open(members.rbegin(), members.rend()); !open.empty();) {
        const NodeId id = open.back();
        open.pop_back();
        if (seen[id]) continue;
        seen[id] = true;
        if (const auto step = step_of.find(id); step == step_of.end()) {
            open.insert(open.end(), nodes[id].inputs.rbegin(), nodes[id].inputs.rend());
        } else if (std::ranges::count(inputs, step->second) == 0) {
            inputs.push_back(step->second);
        }
    }
    return inputs;
}

}  // namespace

std::vector<StepOutline> outline(const Graph& graph) {
    if (!graph.steps.empty()) return graph.steps;
    const std::vector<NodeId> heads = heads_of(graph.nodes);
    std::map<NodeId, std::vector<NodeId>> members;
    for (NodeId id = 0; id < heads.size(); ++id) {
        if (!graph.nodes[heads[id]].name.empty()) members[heads[id]].push_back(id);
    }
    std::vector<StepOutline> steps;
    std::map<NodeId, std::size_t> step_of;
    for (const auto& [head, nodes] : members) {
        const Node& node = graph.nodes[head];
        steps.push_back({.name = node.name,
                         .kind = node.is_source() ? "source"
                                 : node.make_sink ? "sink"
                                                  : "operator",
                         .inputs = inputs_of(graph.nodes, nodes, step_of),
                         .nodes = nodes,
                         .output = nodes.back()});
        for (const NodeId id : nodes) step_of[id] = steps.size() - 1;
    }
    return steps;
}

}  // namespace keyline::dataflow
