#include "cli/status/watch.hpp"

#include "dataflow/graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace keyline::cli {
namespace {

constexpr std::chrono::seconds longest_standstill(10);

/// Grows whenever the job does anything.
std::uint64_t moves_of(const Summary& summary) {
    std::uint64_t moves = summary.bad + summary.late + summary.state_entries_read + summary.state_entries_written;
    for (const StepMetrics& step : summary.steps) moves += step.records_out;
    return moves;
}

std::string standstill_text(const Summary& summary, std::chrono::seconds length) {
    const auto sink = std::ranges::find_if(summary.steps, [](const StepMetrics& step) {
        return step.kind == "sink" && step.records_in > step.records_out + step.bad;
    });
    return fmt::format("no record has moved for {} seconds, though some are on their way{}", length.count(),
                       sink == summary.steps.end() ? "" : fmt::format(" to sink `{}`", sink->name));
}

}  // namespace

void JobWatch::note_started(std::shared_ptr<const RunningJob> running) {
    const std::lock_guard lock(mutex_);
    if (last_run_) ++restarts_;
    last_run_.swap(running);
    outage_.reset();
    moved_at_ = Clock::now();
}

void JobWatch::note_progress(const Summary& now) {
    const std::lock_guard lock(mutex_);
    const std::uint64_t before = std::exchange(moves_, moves_of(now));
    if (!now.is_busy || moves_ != before) moved_at_ = Clock::now();
}

void JobWatch::note_outage(std::string_view cause) {
    const std::lock_guard lock(mutex_);
    outage_ = cause.substr(0, cause.find('\n'));
}

void JobWatch::note_stopping() {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
}

std::shared_ptr<const RunningJob> JobWatch::running() const {
    const std::lock_guard lock(mutex_);
    return outage_ ? nullptr : last_run_;
}

JobStatus JobWatch::status() const {
    const std::lock_guard lock(mutex_);
    JobStatus status{.name = job_.graph()->name, .phase = "running", .restarts = restarts_};
    if (last_run_) status.summary = last_run_->metrics();
    conceal(status);
    if (is_stopping_ || !last_run_) {
        status.phase = is_stopping_ ? "stopping" : "starting";
        status.troubles.push_back(fmt::format("the job is {}", status.phase));
    } else if (outage_) {
        status.phase = "restarting";
        status.troubles.push_back("the job is starting again from its last checkpoint: " + job_.conceal(*outage_));
        status.summary.waits.clear();
    }
    for (const Wait& wait : status.summary.waits) {
        if (wait.is_fault) status.troubles.push_back(fmt::format("waiting for {}: {}", wait.what, wait.why));
    }
    const auto standstill = std::chrono::floor<std::chrono::seconds>(Clock::now() - moved_at_);
    if (status.troubles.empty() && status.summary.is_busy && standstill >= longest_standstill)
        status.troubles.push_back(standstill_text(status.summary, standstill));
    return status;
}

void JobWatch::conceal(JobStatus& status) const {
    status.name = job_.shown_name(status.name);
    for (StepMetrics& step : status.summary.steps) step.name = job_.shown_name(step.name);
    std::ranges::copy(std::exchange(status.summary.losses, {}), std::back_inserter(status.summary.warnings));
    for (std::string& warning : status.summary.warnings) warning = job_.conceal(warning);
    for (Wait& wait : status.summary.waits) wait = {job_.conceal(wait.what), job_.conceal(wait.why), wait.is_fault};
}

}  // namespace keyline::cli
