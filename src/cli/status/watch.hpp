#pragma once

#include "job/job.hpp"

#include <mutex>

namespace keyline::cli {

/// A job as others may see it at one moment. No text in it has a secret.
struct JobStatus {
    std::string name;
    /// `starting`, `running`, `restarting` or `stopping`.
    std::string_view phase;
    /// Why it is not healthy. Empty if it is.
    std::vector<std::string> troubles;
    std::uint64_t restarts = 0;
    /// Of the present run, or else of the last.
    Summary summary;
};

/// Follows a job through its runs. Any thread may call it.
class JobWatch {
public:
    explicit JobWatch(const job::Job& job) : job_(job) {}

    const job::Job& job() const { return job_; }

    void note_started(std::shared_ptr<const RunningJob> running);
    /// Several times a second, so that it knows when records last moved.
    void note_progress(const Summary& now);
    /// The run has failed, or another could not start.
    void note_outage(std::string_view cause);
    void note_stopping();

    /// Null while it is starting or restarting.
    std::shared_ptr<const RunningJob> running() const;
    JobStatus status() const;

private:
    using Clock = std::chrono::steady_clock;

    void conceal(JobStatus& status) const;

    const job::Job& job_;
    mutable std::mutex mutex_;
    std::shared_ptr<const RunningJob> last_run_;
    std::uint64_t restarts_ = 0;
    std::optional<std::string> outage_;
    bool is_stopping_ = false;
    std::uint64_t moves_ = 0;
    Clock::time_point moved_at_;
};

}  // namespace keyline::cli
