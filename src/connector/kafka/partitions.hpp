#pragma once

#include "connector/kafka/messages.hpp"
#include "dataflow/source.hpp"

#include <chrono>

namespace keyline::connector::kafka {

/// The last record that was read of a partition. A topic that is made anew has another at its offset.
struct Landmark {
    std::int64_t offset = -1;
    std::int64_t time = -1;
};

/// What a source has in a checkpoint.
struct Offsets {
    std::string encode() const;
    static Offsets decode(std::string_view bytes);

    std::string cluster_id;
    /// For each partition, where to go on.
    std::vector<std::int64_t> next;
    /// Where to end. Empty for an endless source.
    std::vector<std::int64_t> ends;
    /// As many as `next`.
    std::vector<Landmark> landmarks;
};

/// How far each partition of a source has been taken, which ones hold its time back, and which should be fetched.
class Partitions {
public:
    using Time = std::chrono::steady_clock::time_point;

    /// `present` is where each partition ends as the run starts. One is paused when it is `lead` records ahead in time.
    Partitions(const Offsets& from, std::span<const std::int64_t> present, bool ends, std::optional<Micros> idle,
               std::size_t lead, Time now);

    std::size_t size() const { return all_.size(); }
    /// Adds partitions until there are this many.
    void grow(std::size_t count, Time now);
    std::vector<std::int64_t> offsets() const;
    std::vector<Landmark> landmarks() const;
    bool should_fetch(std::size_t partition) const { return !all_[partition].is_paused && !has_ended(all_[partition]); }

    /// Notes that a piece has been taken, and says whether the offsets have moved.
    bool take(const Fetched& piece, Time now);
    /// Notes a partition's end with its open transactions, as the broker last gave it.
    void note_end(std::size_t partition, std::int64_t end);
    void note_watermark(std::size_t partition, Micros watermark, std::size_t records);
    /// Pauses and resumes partitions, and says whether it did.
    bool align();

    /// For when nobody can tell whether records have come.
    void restart_quiet(Time now);
    /// Finds the partitions that have become idle or have woken, and says whether time may move as a result.
    bool review(Time now);
    dataflow::PartitionNews news(std::uint32_t partition, Time now);

    bool is_behind() const;
    bool has_read_present() const;
    bool has_ended() const;
    std::vector<PartitionMetrics> measure() const;
    /// The quiet partition that has been holding back the time of the others, if there is one.
    std::optional<std::size_t> straggler(Time now, bool is_stopping) const;

private:
    struct Partition {
        std::int64_t next = 0;
        Landmark landmark;
        std::int64_t present = 0;
        std::int64_t end = 0;
        bool is_at_end = false;
        bool is_idle = false;
        bool is_paused = false;
        Time quiet_since;

        Micros watermark = start_of_time;
        /// A watermark that it has had, and how many records have followed.
        Micros mark = start_of_time;
        std::size_t since_mark = 0;
    };

    bool has_ended(const Partition& one) const { return ends_ && one.next >= one.present; }
    bool is_behind(const Partition& one) const { return !one.is_at_end && one.next < one.end && !has_ended(one); }
    bool holds(const Partition& one) const { return !one.is_idle && !has_ended(one); }

    const bool ends_;
    const std::optional<Micros> idle_;
    const std::size_t lead_;
    std::vector<Partition> all_;
    std::shared_ptr<const std::vector<bool>> holders_;  // Unset when it is out of date.
};

}  // namespace keyline::connector::kafka
