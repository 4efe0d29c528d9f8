#pragma once

#include <keyline/detail/column.hpp>
#include <keyline/detail/failure.hpp>

#include <cstdint>
#include <limits>
#include <optional>

// What a front end gives the core: code that works on whole columns. Each shard has its own instance of each class.
// None of it sees positions, watermarks, other shards or the store.
namespace keyline::detail {

/// About how many rows a batch should have.
inline constexpr std::size_t batch_rows = 1024;

/// Times are microseconds from 1970.
using Micros = std::int64_t;
inline constexpr Micros start_of_time = std::numeric_limits<Micros>::min();
inline constexpr Micros end_of_time = std::numeric_limits<Micros>::max();

/// The part of a batch that front ends see.
struct Records {
    std::size_t size = 0;
    ColumnPtr values;
    ColumnPtr keys;       // Unset until something sets a key.
    Array<Micros> times;  // Empty until something sets a time.
};

/// What a call makes of its input. What it leaves unset, each output has from the input row that it comes from.
struct Produced {
    ColumnPtr values;
    ColumnPtr keys;
    Array<Micros> times;
    /// The input row that each output comes from, in order. If unset, each row that did not fail has one output.
    std::optional<Array<std::uint32_t>> rows;
    Failures failures;
    /// The rows that are set aside as late, in order. They may have outputs. Only a `Process` has any.
    Failures late;
    /// A call with many outputs stops after about `batch_rows` of them, and is then called again from this row.
    std::optional<std::size_t> resume_at;
    /// For a keyed step with no time to live: the last row that it took ends the state of every key on this shard.
    bool clears = false;
};

/// Groups whose results are due: one key and window each.
struct Groups {
    const Keys& keys;
    void* const* states;
    std::span<const Micros> starts;
    std::span<const Micros> ends;
    /// For running results of sessions, 1 where the group has been replaced by another. Otherwise it is empty.
    std::span<const std::uint8_t> gone = {};
};

class Pages;

/// A step that takes each record once, with or without a state per key.
class Logic {
public:
    virtual ~Logic() = default;

    /// For a keyed step, called once before anything else.
    virtual void bind(Pages& /*pages*/) {}

    /// Works on the rows from `begin`, which is 0 unless it asked to resume. It may move the input's columns to `out`,
    /// if it has one output for each of their rows. For a keyed step, `states[row]` is the state of that row's key.
    virtual void apply(Records& in, std::size_t begin, void* const* states, Produced& out) = 0;

    /// For a step with a time to live: what it emits for keys that have expired or been cleared, if anything. The
    /// groups have no starts or ends. It sets `out.values`, of the class that `apply` gives, and may set `out.rows`.
    virtual void expire(const Groups& /*groups*/, Produced& /*out*/) {}

    /// For a keyed step with no time to live: state that belongs to no key and is the same on every shard. `restore`
    /// follows `bind`.
    virtual std::string save() const { return {}; }
    virtual void restore(std::string_view /*saved*/) {}
};

/// States that lie one after another, and are all to be merged into one.
struct StateRun {
    const void* at(std::size_t index) const { return static_cast<const char*>(first) + index * stride; }

    void* into;
    const void* first;
    std::size_t stride;
    std::size_t count;
};

/// What a window computes.
class Aggregator {
public:
    virtual ~Aggregator() = default;

    /// Called once before anything else, unless the window merges: states that merge cannot hold collections.
    virtual void bind(Pages& /*pages*/) {}

    /// Adds row `rows[i]` to `states[i]`, in order. Rows and states may repeat. A failure's `row` is its `i`.
    virtual void add(const Records& in, Rows rows, void* const* states, Failures& failures) = 0;
    /// Adds `from[i]` to `into[i]`, and leaves `from[i]` as it is. Called only if the window says that it merges.
    virtual void merge(std::span<void* const> into, const void* const* from) = 0;
    /// The same for the slices of windows. Unless it is overridden, it calls `merge`.
    virtual void merge_runs(std::span<const StateRun> runs);
    /// Sets the values and keys of `out`, whose input rows are the groups. It leaves the states as they are.
    virtual void results(const Groups& groups, Produced& out) = 0;
};

}  // namespace keyline::detail
