#include "cli/commands.hpp"
#include "cli/report.hpp"

#include <keyline/error.hpp>

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <optional>
#include <system_error>

namespace keyline::cli {
namespace {

constexpr std::chrono::milliseconds look_every(100);

std::atomic<bool> stop_asked = false;

void on_stop_signal(int number) {
    if (!stop_asked.exchange(true)) return;
    std::signal(number, SIG_DFL);
    std::raise(number);
}

/// Progress would be drawn among the records if they go to the terminal too.
bool wants_progress(const job::Job& job, const RunArguments& arguments) {
    return !arguments.quiet && !(std::ranges::count(job.sink_addresses(), "-") > 0 && isatty(STDOUT_FILENO) != 0);
}

/// A reader such as `head` has had all that it wants. That is no failure, unless it leaves another sink unfinished.
bool lost_its_only_reader(const job::Job& job, std::string_view error) {
    return job.sink_addresses() == std::vector<std::string>{"-"} &&
           error.ends_with(std::generic_category().message(EPIPE));
}

Summary watch(RunningJob& running, bool with_progress) {
    ProgressLine progress(with_progress);
    while (!running.wait_for(look_every)) {
        if (stop_asked) running.stop();
        progress.update(running);
    }
    return running.wait();
}

}  // namespace

ExitStatus run(const job::Job& job, const RunArguments& arguments) {
    report_warnings(job, job.warnings());
    std::signal(SIGINT, on_stop_signal);
    std::signal(SIGTERM, on_stop_signal);
    // The write then fails, and is reported with its file.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    std::optional<RunningJob> running;
    try {
        running.emplace(job.graph(), job.complete(arguments.options));
        report_summary(job, watch(*running, wants_progress(job, arguments)), arguments.quiet);
        return done;
    } catch (const std::exception& error) {
        if (lost_its_only_reader(job, error.what())) return done;
        report_error(job.conceal(error.what()));
        return running ? failed : refused;
    }
}

}  // namespace keyline::cli
