#pragma once

#include "dataflow/ledger.hpp"
#include "dataflow/run/feed.hpp"
#include "io/requests/desk.hpp"

#include <deque>

namespace keyline::io::requests {

/// Follows the records of one source's requests through the job by their positions, and tells the desks what became
/// of them. A request that has no reply and no record that waits, once its chunks are settled, has been dropped.
class Tracker {
public:
    Tracker(detail::NodeId source, std::deque<Desk>& desks) : source_(source), desks_(desks) {}

    // Any shard may call these.
    /// For records that enter a step in which they may wait.
    void hold(dataflow::Feed& feed, const dataflow::Batch& batch);
    /// For records that leave such a step for good. From here on, their requests are known by their new positions.
    void release(const dataflow::Batch& batch, std::span<const std::int64_t> requests);

    /// As `Source::note_settled`.
    void settle(dataflow::Feed& feed, dataflow::ChunkNumber begin, dataflow::ChunkNumber end,
                const std::vector<dataflow::Reject>& rejects);

private:
    /// Visits the released records that a position comes from, and says whether there are any.
    template <class Visit>
    bool visit_released(const dataflow::Position& position, Visit visit);
    Desk& desk_of(RequestId request) const { return desks_[request % desks_.size()]; }

    const detail::NodeId source_;
    std::deque<Desk>& desks_;
    std::mutex mutex_;
    std::multimap<dataflow::Position, Release> released_;
    std::atomic<bool> has_released_ = false;
    std::atomic<bool> has_held_ = false;
};

}  // namespace keyline::io::requests
