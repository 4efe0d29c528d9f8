#include "dataflow/graph.hpp"

#include <algorithm>

namespace keyline {
namespace {

constexpr std::size_t most_nodes = 10'000;

bool is_taken(const detail::Graph& graph, std::optional<dataflow::Role> role, const std::string& name) {
    return std::ranges::any_of(graph.nodes, [&](const auto& node) { return node.role == role && node.name == name; });
}

}  // namespace

detail::NodeId dataflow::add_node(Graph& graph, Node node) {
    if (graph.nodes.size() == most_nodes)
        throw Error("a job may have at most " + std::to_string(most_nodes) + " steps");
    for (const NodeId input : node.inputs) KEYLINE_CHECK(input < graph.nodes.size());
    const std::string stem = node.name;
    for (int number = 2; !stem.empty() && is_taken(graph, node.role, node.name); ++number) {
        node.name = stem + "." + std::to_string(number);
    }
    graph.nodes.push_back(std::move(node));
    return static_cast<NodeId>(graph.nodes.size() - 1);
}

namespace detail {

std::shared_ptr<Graph> make_graph(std::string job_name) { return std::make_shared<Graph>(Graph{std::move(job_name)}); }

NodeId add_merge(Graph& graph, std::vector<NodeId> inputs) {
    KEYLINE_CHECK(!inputs.empty());
    return inputs.size() == 1 ? inputs.front() : dataflow::add_node(graph, {.inputs = std::move(inputs)});
}

NodeId add_gather(Graph& graph, NodeId input) {
    return dataflow::add_node(graph, {.inputs = {input}, .placement = dataflow::Placement::one_shard});
}

void rename(Graph& graph, NodeId node, std::string name) {
    dataflow::Node& named = graph.nodes.at(node);
    if (named.name != name && is_taken(graph, named.role, name))
        throw Error("two operators are named \"" + name + "\"");
    named.name = std::move(name);
}

}  // namespace detail
}  // namespace keyline
