#include "cli/supervisor.hpp"

#include "cli/report.hpp"
#include "io/run/running.hpp"

#include <keyline/error.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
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

}  // namespace

void prepare_process() {
    std::signal(SIGINT, on_stop_signal);
    std::signal(SIGTERM, on_stop_signal);
    // The write then fails, and is reported with its file.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    allow_all_descriptors();
}

ExitStatus supervise(JobWatch& watch, const RunOptions& options, bool quiet) {
    const job::Job& job = watch.job();
    std::shared_ptr<RunningJob> running;
    try {
        running = start_run(watch, options);
        if (!quiet) report_listeners(job, running->metrics());
        report_summary(job, see_through(watch, running, options, wants_progress(job, quiet)), quiet);
        return done;
    } catch (const std::exception& error) {
        if (lost_its_only_reader(job, error.what())) return done;
        report_error(job.conceal(error.what()));
        return running || dynamic_cast<const Outage*>(&error) != nullptr ? failed : refused;
    }
}

}  // namespace keyline::cli
