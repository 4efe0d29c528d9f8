#pragma once

#include "connector/kafka/topic.hpp"
#include "dataflow/committer.hpp"
#include "dataflow/sink.hpp"

namespace keyline::connector::kafka {

/// A sink, or the rejects, that goes to a topic.
struct Output {
    std::string name;
    Topic topic;
};

/// The connection that all of a job's outputs share: the first one's brokers and topic, with the properties of all.
/// Throws `Error` if they name other brokers, or disagree on a property.
Topic shared_connection(std::span<const Output> outputs);

/// Commits what a job writes to its topics: with each checkpoint if it keeps state, and otherwise all at its end. If
/// it also cannot be run again on the same input, there are no transactions. Throws `Outage` or `Error`.
std::unique_ptr<dataflow::Committer> make_committer(const std::vector<Output>& outputs,
                                                    const dataflow::CommitterSetup& setup);

/// `setup.committer` must be one of those. The sink takes `Message`s, or else lines, which become values with no key.
std::unique_ptr<dataflow::Sink> make_sink(const std::string& topic, bool takes_lines, const dataflow::SinkSetup& setup);

}  // namespace keyline::connector::kafka
