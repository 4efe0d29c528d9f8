#pragma once

#include <keyline/detail/graph.hpp>

namespace keyline::detail {

/// Takes a key's canonical bytes and its encoded state, and says whether to go on.
using VisitEntry = std::function<bool(std::string_view key, std::string_view state)>;
/// Gives the stored state that a node of a job has for a key.
using ReadState = std::function<std::optional<std::string>(NodeId node, std::string_view key)>;

/// How the tables of a running job, or of a simulator, are read.
struct StatesOfRun {
    const Graph* graph;  // Only to tell its tables from those of other jobs.
    ReadState read;
    /// Visits all stored states of a node. False if the visitor ended that.
    std::function<bool(NodeId node, const VisitEntry& visit)> scan;
};

}  // namespace keyline::detail
