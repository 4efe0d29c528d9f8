#pragma once

#include "dataflow/graph.hpp"

#include <map>
#include <mutex>

namespace keyline::dataflow {

/// A call of `map_async` may never end, so a stop waits only so long. If the next run can read the records again, the
/// job then ends at once, as in a crash. Otherwise the records without a result are set aside, and the stop goes on.
/// Any thread may call it.
class Grace {
public:
    /// What one shard has counted.
    struct alignas(64) Calls {
        std::atomic<std::uint64_t> started = 0;
        std::atomic<std::uint64_t> ended = 0;
    };

    Grace(const Graph& graph, const RunOptions& options, const runtime::Shards& shards);

    Calls& calls_of(unsigned shard) { return calls_[shard]; }
    /// Whether some call has yet to end.
    bool is_calling() const;

    /// For shard 0. It ends, and notifies all shards, once a stop has waited long enough.
    Task<> run_out(const std::atomic<bool>& is_stopping);
    /// The job has to end without a last checkpoint.
    bool cuts_job() const { return has_run_out_ && !sets_aside_; }
    /// From now on, each record without a result has to be `set_aside`.
    bool gives_up_calls() const { return has_run_out_ && sets_aside_; }
    void set_aside(Batch unanswered, const Setup& step);

    /// Adds a warning if it has run out.
    void report(Summary& summary) const;
    /// Once no shard is running: what each step has set aside, if the job has a source that forgets its records.
    std::vector<Records> take_unanswered();

private:
    std::uint64_t sum_of(std::atomic<std::uint64_t> Calls::* count) const;

    const runtime::Shards& shards_;
    const runtime::Duration duration_;
    const bool has_fleeting_source_;
    const bool sets_aside_;
    std::vector<Calls> calls_;
    std::atomic<bool> has_run_out_ = false;

    std::mutex mutex_;
    std::map<std::uint16_t, std::vector<Batch>> unanswered_;  // By the rank of their step.
};

}  // namespace keyline::dataflow
