#include "dataflow/time/source_clock.hpp"

namespace keyline::dataflow {
namespace {

/// After a gap like this in looking, as when the process was suspended, input may be waiting that nobody has noticed.
constexpr std::chrono::seconds longest_gap_in_looking(1);

class ClockTick final : public Chunk {
public:
    std::size_t bytes() const override { return 0; }
    Records decode(unsigned /*shard*/, std::vector<Undecodable>& /*bad*/) override { return {}; }
    Origin origin(std::uint32_t /*index*/) override { return {}; }
    bool is_tick() const override { return true; }
};

}  // namespace

SourceClock::SourceClock(LiveTime time, runtime::Platform& platform)
    : time_(time), platform_(platform), quiet_since_(platform.steady_clock()), looked_(quiet_since_) {}

std::shared_ptr<Chunk> SourceClock::take(Source& source) {
    if (std::shared_ptr<Chunk> chunk = source.take()) {
        if (time_.stamps_arrivals) chunk->arrival = platform_.wall_clock();
        if (time_.idle && !chunk->is_tick()) quiet_since_ = platform_.steady_clock();
        chunk->clock_news = {.holders = holding_, .has_arrival_times = time_.follows_arrivals};
        return chunk;
    }
    if (!is_due_ || !time_.moves_watermark() || source.has_ended() || source.is_behind()) return nullptr;
    is_due_ = false;
    std::optional<PartitionNews> news = news_of_silence(platform_.steady_clock());
    if (!news) return nullptr;
    auto tick = std::make_shared<ClockTick>();
    tick->clock_news = std::move(*news);
    return tick;
}

std::optional<PartitionNews> SourceClock::news_of_silence(runtime::Duration now) {
    if (time_.follows_arrivals) return PartitionNews{.holders = holding_, .reached = platform_.wall_clock()};
    const Micros quiet_for = (now - quiet_since_).count();
    if (now - std::exchange(looked_, now) > longest_gap_in_looking || quiet_for < *time_.idle) return std::nullopt;
    return PartitionNews{.holders = idling_, .quiet_for = quiet_for};
}

}  // namespace keyline::dataflow
