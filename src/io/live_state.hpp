#pragma once

#include "dataflow/inspection.hpp"
#include "runtime/reactor.hpp"

#include <keyline/running.hpp>

namespace keyline::io {

/// As `StateReader::inspect`, from any thread but the job's own.
void inspect_state(const RunningJob& running, detail::NodeId node, std::string_view key, dataflow::VisitState visit,
                   runtime::Duration patience);

}  // namespace keyline::io
