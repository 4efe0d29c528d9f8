#pragma once

#include "cli/command.hpp"
#include "job/job.hpp"

#include <set>

/// All that the runner says on standard error.

namespace keyline::cli {

/// Ends a command's standard output with this text, and reports if any of it could not be written.
ExitStatus print_result(std::string_view text);

void report_error(std::string_view message);
void report_warning(std::string_view message);
void report_warnings(const job::Job& job, const std::vector<std::string>& warnings);

/// Says where the sources of a job that has just started listen.
void report_listeners(const job::Job& job, const Summary& summary);

/// Warnings and rejects, and unless `quiet` the counts.
void report_summary(const job::Job& job, const Summary& summary, bool quiet);

/// Says when the job begins to wait for something, and when that is over.
class WaitReport {
public:
    explicit WaitReport(const job::Job& job) : job_(job) {}

    void update(const std::vector<Wait>& waits);
    /// For a job that has ended, so that nothing is over.
    void add(const std::vector<Wait>& waits);

private:
    const job::Job& job_;
    std::vector<std::string> shown_;
};

/// Tells of each loss as soon as it is known, since the job may never end.
class LossReport {
public:
    explicit LossReport(const job::Job& job) : job_(job) {}

    void update(const std::vector<std::string>& losses);

private:
    const job::Job& job_;
    std::multiset<std::string> shown_;
};

/// One line that is redrawn in place, and wiped when this goes.
class ProgressLine {
public:
    /// It shows only if `wanted` and standard error is a terminal.
    explicit ProgressLine(bool wanted);
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() { wipe(); }

    void update(const Summary& now);
    void wipe();

private:
    bool enabled_;
    bool drawn_ = false;
};

}  // namespace keyline::cli
