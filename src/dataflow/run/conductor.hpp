#pragma once

#include "dataflow/committer.hpp"
#include "dataflow/run/settler.hpp"
#include "state/storage.hpp"

namespace keyline::dataflow {

/// Starts each barrier, commits its checkpoint, and ends the job. Its coroutine runs on shard 0; any thread may call
/// the rest.
class Conductor {
public:
    struct Members {
        runtime::Shard& shard;
        Feed& feed;
        const Settler& settler;
        state::Storage& storage;
        Snapshot& snapshot;
        SnapshotStore* store;  // Null if the job keeps no state.
        const std::vector<std::unique_ptr<Sink>>& sinks;
        Committer* committer;  // Null unless a sink needs one. Its part is the snapshot's last.
        std::function<std::uint64_t()> records_written;
    };

    Conductor(Members members, const RunOptions& options)
        : job_(std::move(members)), every_(options.checkpoint_every), until_end_(options.until_end) {}

    /// Ends when the job has.
    Task<> run();

    void request_stop() noexcept;
    const std::atomic<bool>& is_stopping() const { return is_stopping_; }
    /// Gives a number that `served` reaches once all that has been read or pushed so far is in a checkpoint.
    std::uint64_t request_checkpoint() noexcept;
    std::uint64_t served() const { return served_; }

    std::uint64_t checkpoints() const { return checkpoints_; }
    std::optional<CheckpointMetrics> checkpoint_times() const;
    bool was_stopped() const { return was_stopped_; }

    /// Called on shard 0 after each checkpoint.
    std::function<void()> on_checkpoint = [] {};

private:
    bool is_ending() const;
    Task<> take_in_accepted();
    Task<> send(Marker marker);
    Task<> commit(bool is_last);
    Task<> finish_without_state();
    runtime::Duration rest_after(runtime::Duration took);

    Members job_;
    runtime::Duration every_;
    bool until_end_;
    /// How long the last checkpoint waited for the committer, and how long it worked.
    runtime::Duration waited_{};
    runtime::Duration worked_{};
    std::atomic<bool> is_stopping_ = false;
    std::atomic<std::uint64_t> requested_ = 0;
    std::atomic<std::uint64_t> served_ = 0;
    std::atomic<std::uint64_t> checkpoints_ = 0;
    runtime::Duration sent_at_{};
    std::atomic<runtime::Duration> committed_at_{};
    std::atomic<runtime::Duration> last_duration_{};
    std::atomic<runtime::Duration> total_duration_{};
    std::atomic<bool> was_stopped_ = false;
};

}  // namespace keyline::dataflow
