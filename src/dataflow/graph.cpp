#include "dataflow/graph.hpp"

#include "dataflow/windows/windowing.hpp"

#include <algorithm>
#include <set>

namespace keyline {
namespace {

constexpr std::size_t most_nodes = 10'000;

bool is_taken(const detail::Graph& graph, std::optional<dataflow::Role> role, const std::string& name) {
    return std::ranges::any_of(graph.nodes, [&](const auto& node) { return node.role == role && node.name == name; });
}

/// The nodes, and all that their `links` lead to.
std::set<detail::NodeId> reached_from(const detail::Graph& graph, std::vector<detail::NodeId> nodes, auto links) {
    std::set<detail::NodeId> reached;
    while (!nodes.empty()) {
        const detail::NodeId node = nodes.back();
        nodes.pop_back();
        if (reached.insert(node).second)
            std::ranges::copy(std::invoke(links, graph.nodes[node]), std::back_inserter(nodes));
    }
    return reached;
}

}  // namespace

void dataflow::add_companion(Graph& graph, NodeId step, NodeId companion, const std::string& part) {
    graph.nodes[companion].name = graph.nodes[step].name + "/" + part;
    graph.nodes[step].companions.push_back(companion);
}

detail::NodeId dataflow::add_followed_table(Graph& graph, NodeId table) {
    return add_node(graph, {.inputs = {table}, .follows_tables = true});
}

std::vector<std::pair<detail::NodeId, detail::NodeId>> dataflow::tables_and_followers(const Graph& graph) {
    std::vector<std::pair<NodeId, NodeId>> pairs;
    // For each node's output: the last steps with state before it, and those of them that are being followed.
    std::vector<std::set<NodeId>> keepers(graph.nodes.size());
    std::vector<std::set<NodeId>> followed(graph.nodes.size());
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const Node& node = graph.nodes[id];
        for (const NodeId input : node.inputs) {
            keepers[id].insert(keepers[input].begin(), keepers[input].end());
            followed[id].insert(followed[input].begin(), followed[input].end());
        }
        if (node.follows_tables) followed[id] = keepers[id];
        if (node.role != Role::step) continue;
        for (const NodeId table : std::exchange(followed[id], {})) pairs.emplace_back(table, id);
        keepers[id] = {id};
    }
    return pairs;
}

detail::NodeId dataflow::add_lookup_merge(Graph& graph, std::vector<NodeId> inputs, Timekeeping table_time) {
    for (NodeId& table : std::span(inputs).first(inputs.size() - 1)) table = add_followed_table(graph, table);
    const std::set<NodeId> of_stream = reached_from(graph, {inputs.back()}, &Node::inputs);
    for (const NodeId first : reached_from(graph, inputs, &Node::inputs)) {
        if (!graph.nodes[first].is_source() || of_stream.contains(first)) continue;
        const std::set<NodeId> earlier =
            reached_from(graph, {first}, [](const Node& node) { return node.source.read_after; });
        for (const NodeId later : of_stream) {
            if (graph.nodes[later].is_source() && !earlier.contains(later))
                graph.nodes[later].source.read_after.push_back(first);
        }
    }
    const std::size_t tables = inputs.size() - 1;
    return add_node(graph, {.inputs = std::move(inputs), .tables = tables, .table_time = table_time});
}

bool dataflow::has_source(const Graph& graph, Supply supply) {
    return std::ranges::any_of(graph.nodes,
                               [&](const Node& node) { return node.is_source() && node.source.supply == supply; });
}

bool dataflow::can_run_again(const Graph& graph) {
    return !has_source(graph, Supply::passing) && !has_source(graph, Supply::endless);
}

bool dataflow::never_ends(const Graph& graph, NodeId node) {
    std::vector<bool> is_endless;
    for (const Node& one : std::span(graph.nodes).first(node + 1)) {
        const auto streams = std::span(one.inputs).subspan(one.tables);
        is_endless.push_back(one.source.supply == Supply::endless ||
                             std::ranges::any_of(streams, [&](NodeId input) -> bool { return is_endless[input]; }));
    }
    return is_endless.back();
}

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
    dataflow::Node& named = graph.nodes[graph.nodes.at(node).stands_for.value_or(node)];
    if (named.name != name && is_taken(graph, named.role, name))
        throw Error("two operators are named \"" + name + "\"");
    for (const NodeId companion : named.companions) graph.nodes[companion].name.replace(0, named.name.size(), name);
    named.name = std::move(name);
}

void pass_over_late_records(Graph& graph, NodeId node) { graph.nodes.at(node).passes_over_late = true; }

}  // namespace detail
}  // namespace keyline
