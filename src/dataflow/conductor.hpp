#pragma once

#include "dataflow/settler.hpp"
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
    };

    Conductor(const Members& members, runtime::Duration every) : job_(members), every_(every) {}

    /// Ends when the job has.
    Task<> run();

    void request_stop() noexcept;
    /// Gives a number that `served` reaches once all that has been read so far is in a checkpoint.
    std::uint64_t request_checkpoint() noexcept;
    std::uint64_t served() const { return served_; }

    std::uint64_t checkpoints() const { return checkpoints_; }
    bool was_stopped() const { return was_stopped_; }

    /// Called on shard 0 after each checkpoint.
    std::function<void()> on_checkpoint = [] {};

private:
    Task<> send(Marker marker);
    Task<> commit(bool is_finished);

    Members job_;
    runtime::Duration every_;
    std::atomic<bool> is_stopping_ = false;
    std::atomic<std::uint64_t> requested_ = 0;
    std::atomic<std::uint64_t> served_ = 0;
    std::atomic<std::uint64_t> checkpoints_ = 0;
    std::atomic<bool> was_stopped_ = false;
};

}  // namespace keyline::dataflow
