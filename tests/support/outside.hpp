#pragma once

#include "dataflow/committer.hpp"
#include "runtime/simulated_disk.hpp"

#include <keyline/detail/graph.hpp>

#include <map>

// Systems that outlast every crash of a job. Each call of theirs touches the disk, and so fails with it.
namespace keyline::testing {

/// Takes output in transactions that commit the checkpoint too, as Kafka does.
struct Broker {
    /// Gives it the same lines as the sink of this name.
    void follow(detail::Graph& graph, const std::string& sink);
    dataflow::MakeCommitter committer(runtime::SimulatedDisk& disk);

    std::string output;
    std::string marker;
    std::uint64_t runs = 0;
    /// Which checkpoint the runs that found two have started from.
    std::uint64_t chose_prepared = 0;
    std::uint64_t chose_last = 0;
};

/// Takes output through a custom sink, in two phases.
struct Database {
    /// Gives it the same lines as the sink of this name.
    void follow(detail::Graph& graph, const std::string& sink, runtime::SimulatedDisk& disk);

    std::string output;
    std::map<std::string, std::string, std::less<>> prepared;
};

}  // namespace keyline::testing
