#pragma once

#include "base/diagnostic.hpp"
#include "dataflow/batch.hpp"
#include "runtime/file_system.hpp"
#include "runtime/shard.hpp"

#include <keyline/running.hpp>

namespace keyline::dataflow {

/// What a record of text is taken to need on its way through a job, however short its line.
inline constexpr std::size_t least_record_bytes = 128;

/// A record that could not be decoded.
struct Undecodable {
    std::uint32_t index = 0;
    Diagnostic why;  // Its message, culprit and help.
};

/// Where a record came from.
struct Origin {
    void encode(Array<char>& out) const {
        stored::write_text(out, position);
        stored::write_count(out, line);
        out.append(text);
    }

    static Origin decode(std::string_view bytes) {
        return {std::string(stored::read_text(bytes)), stored::read_count(bytes), std::string(bytes)};
    }

    std::string position;  // Such as `sales.csv:12`.
    std::uint64_t line = 0;
    std::string text;
};

/// What a chunk of a source with partitions says about time.
struct PartitionNews {
    /// That of all its records.
    std::uint32_t partition = 0;
    /// For each partition, whether it holds the source's watermark back after this chunk.
    std::shared_ptr<const std::vector<bool>> holders;
    /// If none does: how far time has moved on by the clock since the last record.
    Micros quiet_for = 0;
    /// The partition's time has come this far, whatever its records say.
    Micros reached = start_of_time;
    /// Its records' times come from a clock, which may be set back. They are raised rather than found late.
    bool has_arrival_times = false;
};

/// Whole records as a source gives them. Any shard may decode any chunk.
class Chunk {
public:
    virtual ~Chunk() = default;

    /// Roughly the memory that it takes.
    virtual std::size_t bytes() const = 0;
    /// Called once. Gives the good records. They and the bad ones, which are listed in order, are indexed together.
    virtual Records decode(unsigned shard, std::vector<Undecodable>& bad) = 0;
    /// Called after `decode`, on one shard, mostly with rising indexes.
    virtual Origin origin(std::uint32_t index) = 0;

    /// It only lets time pass, and so is no reason for a checkpoint.
    virtual bool is_tick() const { return false; }
    /// Set if its source has partitions. It is then told its partition's watermark, if the job needs one.
    virtual const PartitionNews* news() const { return clock_news.holders ? &clock_news : nullptr; }
    virtual void note_watermark(Micros /*watermark*/) {}

    // A `SourceClock` sets these.
    PartitionNews clock_news;
    /// The time of its records, unless `decode` gives them theirs.
    std::optional<Micros> arrival;
};

class Feed;
struct Reject;

/// One input of one run. Its constructor checks all that it can, and changes nothing.
class Source {
public:
    virtual ~Source() = default;

    /// One shard's part of the reading. It calls `arrived` whenever `take` or `has_ended` may answer differently.
    virtual runtime::Task<> pump(runtime::Shard& /*shard*/, const std::function<void()>& /*arrived*/) { co_return; }

    /// Before a stop. A source that cannot read anything twice stops reading, and is drained once all that it has read
    /// has been taken or would be saved.
    virtual void wind_down() {}
    virtual bool is_drained() { return true; }
    /// Before a checkpoint that the host has asked for. A source that is pushed to marks all that it has accepted, and
    /// calls `arrived` when that has been taken.
    virtual void mark_accepted() {}
    virtual bool has_given_marked() { return true; }

    // Any shard calls these, one call at a time. They never wait for input.
    virtual std::shared_ptr<Chunk> take() = 0;
    virtual bool has_ended() = 0;
    /// Whether more is sure to arrive soon. Sources that are ahead in time wait only for one that is.
    virtual bool is_behind() { return true; }
    /// For an endless source: all that there was when the run started has been taken.
    virtual bool has_read_present() { return false; }
    /// What a later run needs in order to go on after the last chunk that was taken.
    virtual std::string save() = 0;

    /// Whether it has partitions, but only one as the run starts.
    virtual bool has_one_partition() const { return false; }
    /// Whether another run would start elsewhere, so that it has to be saved before anything is read.
    virtual bool starts_at_present() const { return false; }
    /// Whether it has to be saved at the start of every run, since it takes numbers that no other run may use.
    virtual bool reserves_numbers() const { return false; }
    /// Makes all that it has given survive a crash, before a checkpoint does. It blocks, away from the shards.
    virtual void sync() {}
    /// Says that what it last saved is committed, or at the end, that all it gave is. It may block for a moment.
    virtual void acknowledge(bool /*is_last*/) {}

    /// Its records come from clients of the network, so a bad one is set aside whatever `on_error` says.
    virtual bool has_clients() const { return false; }
    /// For such a source, on shard 0: the feed's chunks in `[begin, end)` are through the job, with these rejects.
    virtual void note_settled(Feed& /*feed*/, ChunkNumber /*begin*/, ChunkNumber /*end*/,
                              const std::vector<Reject>& /*rejects*/) {}
    /// For a simulator that finishes: a source that waits for requests ends after those that it has.
    virtual void end_requests() {}

    /// The files that it reads, so that no sink writes over them.
    virtual std::vector<runtime::FileStatus> files() const { return {}; }
    /// Adds its counts and warnings so far. Any thread may call it.
    virtual void report(Summary& /*summary*/) const {}
    /// Sets what it knows of its lag and its connections. Any thread may call it. The lag in bytes starts as what
    /// `report` expects and has not read.
    virtual void measure(SourceMetrics& /*metrics*/) const {}
};

struct SourceSetup {
    runtime::Platform& platform;
    const std::string& name;
    const runtime::Shards& shards;
    std::size_t chunk_bytes;
    /// Empty if the job keeps no state.
    const std::string& state_folder;
    const std::optional<std::string>& saved;
    /// For the queues of its connection, if it has one.
    std::size_t queue_bytes = 0;
    /// The paths that the job's sinks write, and those of its rejects.
    std::vector<std::string> outputs;
    std::vector<std::string> rejects;
    /// The sources of this run that were made before it, with which it may share a listener.
    std::vector<Source*> earlier;
    /// In place of `arrived`, on a shard that has queued one small chunk. It deals that itself, and wakes no other.
    std::function<void()> arrived_here;
};

/// Throws `Error`.
[[noreturn]] void refuse_to_write_input(const std::string& path);

}  // namespace keyline::dataflow
