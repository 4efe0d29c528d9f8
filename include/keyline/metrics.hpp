#pragma once

#include <keyline/time.hpp>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace keyline {

/// How far event time has come at a step, and what keeps it from going further.
struct WatermarkMetrics {
    /// Unset until a record has moved it, and once input has ended.
    std::optional<Time> time;
    /// The source that holds it back, and which partition if that has several. Empty once input has ended.
    std::string source;
    std::optional<std::uint32_t> partition;
    /// No record will move it, since there is no `max_delay`, but only the end of that source.
    bool awaits_end = false;
};

/// What a step has in memory. What has been spilled is counted for the whole job, in `MemoryMetrics`.
struct StateMetrics {
    /// A key of a tumbling or hopping window may count once for each window that is open.
    std::uint64_t keys = 0;
    std::uint64_t bytes = 0;
};

/// A source, operator or sink, under the name that its author knows it by.
struct StepMetrics {
    std::string name;
    /// `source`, `sink`, a job file's verb, or else `operator`.
    std::string kind;
    /// The earlier steps that it reads, as indexes of `Summary::steps`.
    std::vector<std::size_t> inputs;
    std::uint64_t records_in = 0;
    std::uint64_t records_out = 0;
    std::uint64_t bad = 0;
    std::uint64_t late = 0;
    std::optional<StateMetrics> state;
    /// Set if it moves a watermark or waits for one.
    std::optional<WatermarkMetrics> watermark;
};

struct PartitionMetrics {
    /// The offsets between what has been taken and the end that the broker last gave.
    std::uint64_t lag_records = 0;
    std::optional<Time> watermark;
    /// False while it is idle, and once it has ended.
    bool holds_time = true;
};

/// How far a source is behind its input. What it cannot know is unset.
struct SourceMetrics {
    std::string name;
    std::optional<std::uint64_t> lag_bytes;
    std::optional<std::uint64_t> lag_records;
    std::vector<PartitionMetrics> partitions;
    /// Of a source that listens: its `HOST:PORT`, and the clients that are connected.
    std::string address;
    std::optional<std::uint64_t> connections;
    /// Of a source with a log: how often that has been synced.
    std::optional<std::uint64_t> syncs;
    bool has_ended = false;
};

/// The time from when a shard takes a chunk of input until all of that is through the job. Every chunk is timed up to
/// about a thousand a second, and beyond that a sample of them.
struct LatencyMetrics {
    static constexpr std::size_t bounds = 24;
    /// 1, 2 and 5 times each power of ten, from a microsecond to 50 seconds.
    static constexpr std::chrono::nanoseconds bound(std::size_t bucket) {
        std::chrono::nanoseconds power = std::chrono::microseconds(1);
        for (; bucket >= 3; bucket -= 3) power *= 10;
        return power * (bucket == 2 ? 5 : static_cast<int>(bucket) + 1);
    }

    /// The chunks that took up to each bound and longer than the one before. The last has those beyond all bounds.
    std::array<std::uint64_t, bounds + 1> buckets{};
    std::chrono::duration<double> sum{};
};

/// Of the checkpoints of this run.
struct CheckpointMetrics {
    std::chrono::duration<double> last_duration{};
    std::chrono::duration<double> total_duration{};
    /// Since the last was committed. None is taken while nothing happens.
    std::chrono::duration<double> age{};
};

struct MemoryMetrics {
    std::uint64_t budget_bytes = 0;
    std::uint64_t resident_bytes = 0;  ///< Of the whole process.
    std::uint64_t disk_bytes = 0;      ///< The files of spilled and checkpointed state, as of the last write to them.
};

}  // namespace keyline
