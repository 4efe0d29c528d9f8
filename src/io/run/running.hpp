#pragma once

#include "dataflow/reading/inspection.hpp"
#include "runtime/reactor.hpp"

#include <keyline/running.hpp>

namespace keyline::io {

/// Runs a graph on threads. Throws `Error`, having changed nothing, if the job cannot start.
RunningJob start(const std::shared_ptr<const detail::Graph>& graph, const RunOptions& options);

/// As `StateReader::inspect`, from any thread but the job's own.
void inspect_state(const RunningJob& running, detail::NodeId node, std::string_view key, dataflow::VisitState visit,
                   runtime::Duration patience);

}  // namespace keyline::io
