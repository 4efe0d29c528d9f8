#include "cli/commands.hpp"
#include "cli/job_arguments.hpp"
#include "cli/report.hpp"

#include <fmt/core.h>

namespace keyline::cli {
namespace {

constexpr Parameter check_parameters[] = {job_parameter, source_parameter, sink_parameter};

constexpr CommandExample check_examples[] = {
    {"See the type of each stream", "keyline check store-revenue.yaml"},
};

ExitStatus check(const Arguments& arguments) {
    const job::Job job = read_job(arguments);
    for (const auto& [name, type] : job.stream_types()) fmt::print("{}: {}\n", name, type);
    report_warnings(job, job.warnings());
    return done;
}

}  // namespace

constexpr Command check_command{
    .name = "check",
    .summary = "Check a job without reading data, and print each stream's type",
    .details = "It finds every mistake that does not depend on the records, and gives the warnings that `run` would.",
    .parameters = check_parameters,
    .examples = check_examples,
    .act = check,
};

}  // namespace keyline::cli
