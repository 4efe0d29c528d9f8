#pragma once

#include "dataflow/committer.hpp"
#include "dataflow/sink.hpp"
#include "io/endpoints.hpp"

/// Kafka's topics as sources and sinks.
namespace keyline::io {

/// What starts the definition of a source or a sink, before its topic's name.
inline constexpr std::string_view topic_definition = "topic ";

/// As `add_source` and `add_sink`, for an address of a topic.
detail::NodeId add_topic_source(detail::Graph& graph, const SourceSpec& spec);
detail::NodeId add_topic_sink(detail::Graph& graph, detail::NodeId input, const SinkSpec& spec);

/// All that one run of a graph has to do with Kafka.
struct TopicUse {
    /// `rejects` is an address. Throws `Error` if the outputs cannot share a transaction.
    TopicUse(const detail::Graph& graph, const std::string& rejects);

    std::size_t connections = 0;
    /// These are unset unless the job writes to a topic, and unless its rejects go to one.
    dataflow::MakeCommitter make_committer;
    std::function<std::unique_ptr<dataflow::Sink>(const dataflow::SinkSetup&)> make_rejects;
};

}  // namespace keyline::io
