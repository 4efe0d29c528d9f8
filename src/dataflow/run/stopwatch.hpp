#pragma once

#include "dataflow/position.hpp"

#include <keyline/metrics.hpp>

#include <atomic>

namespace keyline::dataflow {

/// Times chunks from their dealing until they are settled. While they come quickly it skips more and more of them, so
/// that it reads the clock only about twice a millisecond.
class Stopwatch {
public:
    /// For each chunk with records, one call at a time.
    void note_dealt(ChunkNumber number) {
        dealt_.store(number + 1, std::memory_order_relaxed);
        if (++skipped_ >= stride_.load(std::memory_order_relaxed)) start(number);
    }
    /// On one thread: the chunks before this one are through the job.
    void note_settled(ChunkNumber end) {
        settled_.store(end, std::memory_order_relaxed);
        if (stopped_.load(std::memory_order_relaxed) != started_.load(std::memory_order_acquire)) stop(end);
    }

    // Any thread may call these.
    /// It also has the next chunk timed, since a burst may have ended with most of them being skipped.
    LatencyMetrics read() const;
    bool has_settled(ChunkNumber number) const { return settled_ > number; }
    bool has_unsettled() const { return settled_ < dealt_; }

private:
    using Clock = std::chrono::steady_clock;
    struct Lap {
        ChunkNumber chunk = 0;
        Clock::time_point start;
    };

    void start(ChunkNumber number);
    void stop(ChunkNumber end);

    // The dealer's.
    alignas(64) std::atomic<ChunkNumber> dealt_ = 0;
    std::uint32_t skipped_ = 0;
    mutable std::atomic<std::uint32_t> stride_ = 1;
    Clock::time_point last_start_;

    // A ring from the dealer to the settler.
    alignas(64) std::atomic<std::size_t> started_ = 0;
    std::array<Lap, 256> laps_;

    // The settler's.
    alignas(64) std::atomic<ChunkNumber> settled_ = 0;
    std::atomic<std::size_t> stopped_ = 0;
    std::array<std::atomic<std::uint64_t>, LatencyMetrics::bounds + 1> buckets_{};
    std::atomic<Clock::rep> sum_ = 0;
};

}  // namespace keyline::dataflow
