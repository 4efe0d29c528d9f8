#pragma once

#include "dataflow/source.hpp"

namespace keyline::dataflow {

/// What the clock means to a source of one partition.
struct LiveTime {
    /// Records that their chunk gives no time get the time of their arrival.
    bool stamps_arrivals = false;
    /// No step replaces those times. So no record is late, and the watermark follows the clock while none comes.
    bool follows_arrivals = false;
    /// Otherwise: once the source has been caught up and quiet for this long, time moves on at the clock's pace.
    std::optional<Micros> idle;

    bool moves_watermark() const { return follows_arrivals || idle; }
};

/// Gives the chunks of such a source the news that those of a topic have, and makes ticks while it has none.
class SourceClock {
public:
    SourceClock(LiveTime time, runtime::Platform& platform);

    /// Allows one more tick. Any thread may call it.
    void make_due() { is_due_ = true; }
    /// In place of `Source::take`.
    std::shared_ptr<Chunk> take(Source& source);

private:
    std::optional<PartitionNews> news_of_silence(runtime::Duration now);

    const LiveTime time_;
    runtime::Platform& platform_;
    const std::shared_ptr<const std::vector<bool>> holding_ = std::make_shared<std::vector<bool>>(1, true);
    const std::shared_ptr<const std::vector<bool>> idling_ = std::make_shared<std::vector<bool>>(1, false);
    std::atomic<bool> is_due_ = false;
    runtime::Duration quiet_since_;
    runtime::Duration looked_;
};

}  // namespace keyline::dataflow
