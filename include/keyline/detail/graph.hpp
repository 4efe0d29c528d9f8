#pragma once

#include <keyline/detail/process.hpp>
#include <keyline/detail/state_type.hpp>

#include <functional>
#include <memory>
#include <string>
#include <vector>

// How a front end describes the nodes of a job.
namespace keyline::detail {

/// A job's nodes. It is built on one thread, and may then be run any number of times.
class Graph;
using NodeId = std::uint32_t;

/// Called once for each shard of each run, one call at a time.
template <class T>
using Factory = std::function<std::unique_ptr<T>()>;

struct GeneratorSpec {
    std::uint64_t count = 0;
    std::size_t record_bytes = 0;
    /// Gives the `out.values`, and perhaps `out.keys`, of the records from `first`. Failures count rows from 0.
    using Fill = std::function<void(std::uint64_t first, std::size_t count, Produced& out)>;
    std::function<Fill()> make;
};

struct TransformSpec {
    /// How messages and metrics call it. Unless `rename` gives it another, it is numbered if it repeats.
    std::string name;
    Factory<Logic> make;
    bool sets_keys = false;
    bool expands = false;  // A row may have several outputs.
    bool is_sink = false;  // Its input counts as the job's output.
    bool delays = false;   // A row may wait in its state for later ones. With a state, one that expands may anyway.
};

/// State that outlives a run. It belongs to its node's name, and is refused if its definition has changed.
struct StateSpec {
    std::shared_ptr<const StateType> type;
    bool word_keys = false;
    std::string definition;
    /// Kept in checkpoints for the front end, so that it can show the state without the job. It may change freely.
    std::string description;
};

/// A key expires this long after its last record.
struct TimeToLive {
    enum class Clock : std::uint8_t {
        watermark,    // When the watermark gets there.
        record_time,  // For times without a watermark: when the key's next record is that much later.
        wall,         // For records without times.
        either_time,  // As `record_time`, and by the watermark for a key that never comes again.
    };

    Micros duration = 0;
    Clock clock = Clock::watermark;
};

/// Makes a column of keys from their canonical form.
using ReadKeys = std::function<ColumnPtr(const Keys&)>;

struct KeyedSpec {
    TransformSpec step;
    StateSpec state;
    std::optional<TimeToLive> ttl;
    ReadKeys read_keys;  // Needed with a time to live.
    /// After each batch, those of its keys go whose state `is_vacant`.
    bool may_vacate = false;
};

struct ProcessSpec {
    std::string name;
    Factory<Process> make;
    StateSpec state;
    ReadKeys read_keys;
    std::optional<TimeToLive> ttl;
    bool sets_keys = false;
    /// When input ends, all timers fire, but nothing expires. Timers that those set in turn are dropped, so that a
    /// timer which always sets another does not keep the job from ending, unless this promises that they come to an
    /// end.
    bool timers_run_out = false;
    bool has_timers = true;
    bool is_sink = false;
    /// Timers that only tidy up need not fire when input ends.
    bool fires_at_end = true;
    /// How far before the watermark the times of its outputs may lie. Its own watermark stays that far behind, or
    /// for `end_of_time`, does not move until input ends.
    Micros hold = 0;
    /// Its timers follow the watermark of the table that was merged into its input, rather than the least of all.
    bool awaits_table = false;
    bool has_clock_timers = false;
};

/// Windows `[n * step, n * step + size)`. With a zone, both are whole days, and days start at its midnights.
/// A size of 0 is one window that holds everything and closes when input ends; it needs no times.
struct Windows {
    Micros size = 0;
    Micros step = 0;
    std::string zone;
};

struct WindowSpec {
    std::string name;
    Windows windows;
    Factory<Aggregator> make;
    StateSpec state;
    /// Merging states gives exactly what adding their records in source order gives. Records are then combined before
    /// they cross between shards, and each is added once however many windows it is in.
    bool merges = false;
};

/// What the core has to be told about an operator that stores packed records.
struct PackedStep {
    std::string name;
    bool word_keys = false;
    ReadKeys read_keys;
    /// Of the keys and of what is packed. The operator adds its own settings.
    std::string definition;
    std::string description;
    std::optional<TimeToLive> ttl;
};

enum class JoinType : std::uint8_t { inner, left, outer };

/// How far the right record's time may lie before and after the left one's, inclusive.
struct JoinRange {
    Micros before = 0;
    Micros after = 0;
};

struct SessionSpec {
    /// Its `windows` are not used. Unless it merges, the records are kept too, so that sessions which grow together
    /// can be computed again in source order.
    WindowSpec window;
    Micros gap = 0;
    ReadKeys read_keys;
    /// Needed unless it merges: the values of the records as bytes, and back. Any thread may call them.
    std::function<void(const Records& in, ByteRows& out)> pack;
    std::function<ColumnPtr(const ByteRows& packed)> unpack;

    enum class Gives : std::uint8_t {
        results,  // When a session closes, as `add_window` does.
        /// The session's result after each record, with the time of its latest record. Before that come the sessions
        /// that it replaces because it starts sooner, which `Groups::gone` marks. It is taken to set the keys.
        updates,
        late_records,  // Just those, as they came. It needs no aggregator and no state type.
    } gives = Gives::results;
};

/// Sets the keys, and perhaps the values, of records that each stand for one of their windows.
using Label = std::function<void(Records& in, std::span<const Micros> starts, std::span<const Micros> ends)>;

}  // namespace keyline::detail
