#include "cli/commands.hpp"
#include "cli/job_arguments.hpp"
#include "cli/report.hpp"
#include "cli/status/server.hpp"
#include "cli/supervisor.hpp"
#include "job/yaml/quantities.hpp"

#include <keyline/error.hpp>

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <optional>

namespace keyline::cli {
namespace {

constexpr Parameter run_parameters[] = {
    job_parameter,
    source_parameter,
    sink_parameter,
    {"--shards", "N", "Threads to run on (default: one for each core)"},
    {"--memory", "SIZE", "Memory budget (default: a quarter of what the process may use)"},
    {"--state", "DIR", "Keep checkpoints in this folder, and resume from it", Parameter::optional, Parameter::folders},
    {"--checkpoint-every", "DURATION", "Time between checkpoints (default: 1s)"},
    {"--reset", "STEP", "Drop the saved state of a step, source or sink", Parameter::repeated},
    {"--until-end", "", "Stop, as on SIGINT, once endless sources are caught up"},
    {"--listen", "HOST:PORT", "Serve a status page, metrics, a health check and live tables; port 0 picks one"},
    {"--listen-token-file", "FILE", "Have its clients give this bearer token (default: $KEYLINE_LISTEN_TOKEN)",
     Parameter::optional, Parameter::files},
    {"--listen-open", "", "Let anyone read it, though it is not loopback and has no token"},
    {"--quiet", "", "Show only errors, warnings and counts of rejects"},
};

constexpr CommandExample run_examples[] = {
    {"Run a job", "keyline run store-revenue.yaml"},
    {"Run it in a pipe", "cat data/purchases.jsonl | keyline run store-revenue.yaml --source purchases=- --quiet"},
    {"Keep checkpoints, so that it resumes after a crash", "keyline run store-revenue.yaml --state revenue.state"},
};

/// All but what the job file sets.
RunOptions read_run_options(const Arguments& arguments) {
    RunOptions options{.state_dir = arguments.text("--state"),
                       .reset = arguments.all("--reset"),
                       .until_end = arguments.has("--until-end")};
    if (arguments.has("--shards")) {
        const bool is_number = absl::SimpleAtoi(arguments.text("--shards"), &options.shards);
        if (!is_number || options.shards == 0 || options.shards > most_shards) {
            throw Error(fmt::format("--shards takes a number from 1 to {}", most_shards));
        }
    }
    if (arguments.has("--memory")) {
        options.memory_bytes = job::parse_size(arguments.text("--memory")).value_or(0);
        if (options.memory_bytes < least_memory_bytes) {
            throw Error(fmt::format("--memory takes a size of at least {}MiB\n  help: {}", least_memory_bytes >> 20,
                                    job::size_help));
        }
    }
    if (arguments.has("--checkpoint-every")) {
        options.checkpoint_every =
            std::chrono::microseconds(job::parse_duration(arguments.text("--checkpoint-every")).value_or(0));
        if (options.checkpoint_every.count() == 0) {
            throw Error(fmt::format("--checkpoint-every takes a duration above 0\n  help: {}", job::duration_help));
        }
    }
    return options;
}

void refuse_idle_options(const Arguments& arguments, std::initializer_list<std::string_view> options,
                         std::string_view lacking, std::string_view remedy) {
    for (const std::string_view option : options) {
        if (!arguments.has(option)) continue;
        throw Error(fmt::format("{} has no effect without {}\n  help: add `{}`", option, lacking, remedy));
    }
}

ExitStatus run(const Arguments& arguments) {
    const RunOptions typed = read_run_options(arguments);
    const job::Job job = read_job(arguments);
    job.require_functions();
    const RunOptions options = job.complete(typed);
    if (options.state_dir.empty())
        refuse_idle_options(arguments, {"--reset", "--checkpoint-every"}, "a state folder", "--state DIR");
    if (!arguments.has("--listen"))
        refuse_idle_options(arguments, {"--listen-token-file", "--listen-open"}, "a listener", "--listen HOST:PORT");
    report_warnings(job, job.warnings());
    prepare_process();
    JobWatch watch(job);
    std::optional<StatusServer> server;
    if (arguments.has("--listen")) server.emplace(arguments, watch);
    return supervise(watch, options, arguments.has("--quiet"));
}

}  // namespace

constexpr Command run_command{
    .name = "run",
    .summary = "Run a job",
    .details =
        "Records go to the job's sinks, and all else to standard error. A job whose sources all end starts afresh "
        "each time, unless it is given `--state`. An endless job always keeps state, by default in `./NAME.state`. "
        "SIGINT and SIGTERM take a last checkpoint and leave windows open.",
    .parameters = run_parameters,
    .examples = run_examples,
    .act = run,
};

}  // namespace keyline::cli
