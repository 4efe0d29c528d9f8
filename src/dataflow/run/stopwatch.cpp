#include "dataflow/run/stopwatch.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

constexpr std::chrono::microseconds between_laps(1000);
constexpr std::uint32_t longest_stride = 1024;

}  // namespace

void Stopwatch::start(ChunkNumber number) {
    const Clock::time_point now = Clock::now();
    const bool is_soon = now - std::exchange(last_start_, now) < between_laps;
    const std::uint32_t stride = std::exchange(skipped_, 0);
    stride_.store(std::clamp<std::uint32_t>(is_soon ? stride * 2 : stride / 2, 1, longest_stride),
                  std::memory_order_relaxed);

    const std::size_t started = started_.load(std::memory_order_relaxed);
    if (started - stopped_.load(std::memory_order_acquire) == laps_.size()) return;
    laps_[started % laps_.size()] = {number, now};
    started_.store(started + 1, std::memory_order_release);
}

void Stopwatch::stop(ChunkNumber end) {
    for (std::size_t next = stopped_.load(std::memory_order_relaxed); next != started_; stopped_ = ++next) {
        const Lap& lap = laps_[next % laps_.size()];
        if (lap.chunk >= end) return;
        const Clock::duration took = Clock::now() - lap.start;
        std::size_t bucket = 0;
        while (bucket < LatencyMetrics::bounds && took > LatencyMetrics::bound(bucket)) ++bucket;
        buckets_[bucket].fetch_add(1, std::memory_order_relaxed);
        sum_.fetch_add(took.count(), std::memory_order_relaxed);
    }
}

LatencyMetrics Stopwatch::read() const {
    stride_.store(1, std::memory_order_relaxed);
    LatencyMetrics latency{.sum = Clock::duration(sum_.load())};
    std::ranges::copy(buckets_, latency.buckets.begin());
    return latency;
}

}  // namespace keyline::dataflow
