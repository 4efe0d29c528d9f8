#include "cli/commands.hpp"
#include "cli/report.hpp"

#include <fmt/core.h>

namespace keyline::cli {

ExitStatus check(const job::Job& job) {
    for (const auto& [name, type] : job.stream_types()) fmt::print("{}: {}\n", name, type);
    report_warnings(job, job.warnings());
    return done;
}

}  // namespace keyline::cli
