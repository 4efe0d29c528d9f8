#include "cli/commands.hpp"
#include "cli/report.hpp"

#include <keyline/error.hpp>

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <optional>
#include <system_error>
#include <thread>

namespace keyline::cli {
namespace {

constexpr std::chrono::milliseconds look_every(100);

constexpr std::chrono::milliseconds start_again_every(500);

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

Summary watch(const job::Job& job, RunningJob& running, bool with_progress) {
    ProgressLine progress(with_progress);
    WaitReport waits(job);
    while (!running.wait_for(look_every)) {
        if (stop_asked) running.stop();
        const Summary now = running.metrics();
        progress.wipe();
        waits.update(now.waits);
        progress.update(now);
    }
    progress.wipe();
    Summary summary = running.wait();
    waits.add(summary.waits);
    return summary;
}

RunningJob start_when_possible(const job::Job& job, const RunOptions& options) {
    while (true) {
        try {
            return {job.graph(), options};
        } catch (const Outage&) {
            std::this_thread::sleep_for(start_again_every);
            if (stop_asked) throw;
        }
    }
}

/// An outage that costs a transaction costs the run too, and the job goes on as it would after a crash.
Summary see_through(const job::Job& job, RunningJob& running, RunOptions options, bool with_progress) {
    options.reset.clear();
    while (true) {
        try {
            return watch(job, running, with_progress);
        } catch (const Outage& outage) {
            if (stop_asked || options.state_dir.empty() || !job.can_read_again()) throw;
            const std::string_view text = outage.what();
            report_warning(job.conceal(text.substr(0, text.find('\n'))) +
                           "; going on from the last checkpoint as soon as possible");
        }
        running = start_when_possible(job, options);
    }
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
        const RunOptions options = job.complete(arguments.options);
        running.emplace(job.graph(), options);
        report_summary(job, see_through(job, *running, options, wants_progress(job, arguments)), arguments.quiet);
        return done;
    } catch (const std::exception& error) {
        if (lost_its_only_reader(job, error.what())) return done;
        report_error(job.conceal(error.what()));
        return running || dynamic_cast<const Outage*>(&error) != nullptr ? failed : refused;
    }
}

}  // namespace keyline::cli
