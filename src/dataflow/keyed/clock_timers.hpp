#pragma once

#include "dataflow/keyed/timed_cell.hpp"
#include "dataflow/keyed/timer_queue.hpp"

namespace keyline::dataflow {

/// What lies between a `TimedCell` and the front end's state, in a step with timers by the time of day.
struct ClockCell {
    void destroy() { timers.destroy(); }
    std::size_t heap_bytes() const { return timers.heap_bytes(); }

    /// As in `TimedCell`, for the clock's queue.
    Micros armed = end_of_time;
    Timers timers;
};

class ClockCellType final : public HeadedType<ClockCell> {
public:
    using HeadedType::HeadedType;

    void discard(const void* cell, detail::Pages& pages) const override;
    void encode(const void* cell, Array<char>& out) const override;
    void decode(std::string_view bytes, void* cell) const override;
};

/// When one shard's keys of such a step are next due. Their outputs need a place in the order of the job, so they fire
/// at the end of a chunk, and this asks the feed for one at the moment when the first is due.
class ClockTimers {
public:
    ClockTimers(std::shared_ptr<const ClockCellType> cell_type, StepState& step, const Setup& setup);

    /// Says that a chunk has ended, and that those which were due have fired.
    void note_fired() { ++chunks_; }

    const std::shared_ptr<const ClockCellType> type;
    TimerQueue queue;

private:
    Task<> watch(runtime::Shard& shard, Feed& feed, bool is_restored);

    std::uint64_t chunks_ = 0;
};

}  // namespace keyline::dataflow
