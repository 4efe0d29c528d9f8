#pragma once

#include "cli/command.hpp"
#include "cli/status/watch.hpp"

namespace keyline::cli {

/// Sets this process's signals and limits as a running job needs them.
void prepare_process();

/// Runs the watched job until it ends or a signal stops it, starts it again after an outage, and reports on it.
ExitStatus supervise(JobWatch& watch, const RunOptions& options, bool quiet);

}  // namespace keyline::cli
