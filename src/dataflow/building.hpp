#pragma once

#include <keyline/detail/graph.hpp>

// How a front end adds nodes to a graph. The core decides where records cross between shards.
namespace keyline::detail {

std::shared_ptr<Graph> make_graph(std::string job_name);

/// Throws `Error`, with the remedy, unless the windows are possible and within the limits.
void check_windows(const Windows& windows);

NodeId add_generator(Graph& graph, GeneratorSpec spec);
NodeId add_transform(Graph& graph, NodeId input, TransformSpec spec);
/// Moves the watermark to the greatest time so far less `max_delay`. Without this node, or with a delay of
/// `end_of_time`, nothing is late.
NodeId add_watermark(Graph& graph, NodeId input, std::string name, Micros max_delay);
NodeId add_keyed(Graph& graph, NodeId input, KeyedSpec spec);
NodeId add_process(Graph& graph, NodeId input, ProcessSpec spec);
/// Its results come in order of end, then key, and have the last instant of their window as their time.
NodeId add_window(Graph& graph, NodeId input, WindowSpec spec);
/// The inputs' columns must be of the same classes. Copies of one record come in the order of `inputs`.
NodeId add_merge(Graph& graph, std::vector<NodeId> inputs);
/// What follows runs on one shard, in source order.
NodeId add_gather(Graph& graph, NodeId input);
/// Throws `Error` if another node has the name.
void rename(Graph& graph, NodeId node, std::string name);

// Those of `embedding.hpp`.
struct AsyncSpec;
struct CoroutineSourceSpec;
struct CustomSinkSpec;
NodeId add_async(Graph& graph, NodeId input, AsyncSpec spec);
NodeId add_coroutine_source(Graph& graph, CoroutineSourceSpec spec);
NodeId add_custom_sink(Graph& graph, NodeId input, CustomSinkSpec spec);

}  // namespace keyline::detail
