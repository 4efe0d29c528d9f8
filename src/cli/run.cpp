#include "cli/commands.hpp"
#include "cli/job_arguments.hpp"
#include "cli/report.hpp"
#include "cli/status/server.hpp"
#include "io/run/running.hpp"
#include "job/yaml/quantities.hpp"

#include <keyline/error.hpp>

#include <fmt/core.h>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <csignal>
#include <optional>
#include <system_error>
#include <thread>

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

constexpr std::chrono::milliseconds look_every(100);

constexpr std::chrono::milliseconds start_again_every(500);

std::atomic<bool> stop_asked = false;

void on_stop_signal(int number) {
    if (!stop_asked.exchange(true)) return;
    std::signal(number, SIG_DFL);
    std::raise(number);
}

/// The usual soft limit of 1,024 is there for programs that use `select`, and would be the limit on connections.
void allow_all_descriptors() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

/// Progress would be drawn among the records if they go to the terminal too.
bool wants_progress(const job::Job& job, bool quiet) {
    return !quiet && !(std::ranges::count(job.sink_addresses(), "-") > 0 && isatty(STDOUT_FILENO) != 0);
}

/// A reader such as `head` has had all that it wants. That is no failure, unless it leaves another sink unfinished.
bool lost_its_only_reader(const job::Job& job, std::string_view error) {
    return job.sink_addresses() == std::vector<std::string>{"-"} &&
           error.ends_with(std::generic_category().message(EPIPE));
}

Summary follow(JobWatch& watch, RunningJob& running, bool with_progress) {
    ProgressLine progress(with_progress);
    WaitReport waits(watch.job());
    LossReport losses(watch.job());
    while (!running.wait_for(look_every)) {
        if (stop_asked) {
            watch.note_stopping();
            running.stop();
        }
        const Summary now = running.metrics();
        watch.note_progress(now);
        progress.wipe();
        waits.update(now.waits);
        losses.update(now.losses);
        progress.update(now);
    }
    progress.wipe();
    Summary summary = running.wait();
    waits.add(summary.waits);
    losses.update(summary.losses);
    return summary;
}

std::shared_ptr<RunningJob> start_run(JobWatch& watch, const RunOptions& options) {
    auto running = std::make_shared<RunningJob>(io::start(watch.job().graph(), options));
    watch.note_started(running);
    return running;
}

std::shared_ptr<RunningJob> start_when_possible(JobWatch& watch, const RunOptions& options) {
    while (true) {
        try {
            return start_run(watch, options);
        } catch (const Outage& outage) {
            watch.note_outage(outage.what());
            std::this_thread::sleep_for(start_again_every);
            if (stop_asked) throw;
        }
    }
}

/// An outage that costs a transaction costs the run too, and the job goes on as it would after a crash.
Summary see_through(JobWatch& watch, std::shared_ptr<RunningJob>& running, RunOptions options, bool with_progress) {
    const job::Job& job = watch.job();
    options.reset.clear();
    while (true) {
        try {
            return follow(watch, *running, with_progress);
        } catch (const Outage& outage) {
            if (stop_asked || options.state_dir.empty() || !job.can_read_again()) throw;
            const std::string_view text = outage.what();
            watch.note_outage(text);
            report_warning(job.conceal(text.substr(0, text.find('\n'))) +
                           "; going on from the last checkpoint as soon as possible");
        }
        running = start_when_possible(watch, options);
    }
}

/// All but what the job file sets.
RunOptions read_run_options(const Arguments& arguments) {
    RunOptions options{.state_dir = arguments.text("--state"),
                       .reset = arguments.all("--reset"),
                       .until_end = arguments.has("--until-end")};
    if (arguments.has("--shards")) {
        const std::string shards = arguments.text("--shards");
        const char* const end = shards.data() + shards.size();
        const bool is_number = std::from_chars(shards.data(), end, options.shards).ptr == end;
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

void refuse_options_of_state(const Arguments& arguments) {
    for (const std::string_view option : {"--reset", "--checkpoint-every"}) {
        if (!arguments.has(option)) continue;
        throw Error(fmt::format("{} has no effect without a state folder\n  help: add `--state DIR`", option));
    }
}

void refuse_options_of_listener(const Arguments& arguments) {
    for (const std::string_view option : {"--listen-token-file", "--listen-open"}) {
        if (!arguments.has(option)) continue;
        throw Error(fmt::format("{} has no effect without a listener\n  help: add `--listen HOST:PORT`", option));
    }
}

ExitStatus run(const Arguments& arguments) {
    const RunOptions typed = read_run_options(arguments);
    const job::Job job = read_job(arguments);
    job.require_functions();
    const RunOptions options = job.complete(typed);
    if (options.state_dir.empty()) refuse_options_of_state(arguments);
    if (!arguments.has("--listen")) refuse_options_of_listener(arguments);
    const bool quiet = arguments.has("--quiet");
    report_warnings(job, job.warnings());
    std::signal(SIGINT, on_stop_signal);
    std::signal(SIGTERM, on_stop_signal);
    // The write then fails, and is reported with its file.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    allow_all_descriptors();
    JobWatch watch(job);
    std::optional<StatusServer> server;
    if (arguments.has("--listen")) server.emplace(arguments, watch);
    std::shared_ptr<RunningJob> running;
    try {
        running = start_run(watch, options);
        report_summary(job, see_through(watch, running, options, wants_progress(job, quiet)), quiet);
        return done;
    } catch (const std::exception& error) {
        if (lost_its_only_reader(job, error.what())) return done;
        report_error(job.conceal(error.what()));
        return running || dynamic_cast<const Outage*>(&error) != nullptr ? failed : refused;
    }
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
