#pragma once

#include "base/budget.hpp"
#include "dataflow/batch.hpp"
#include "dataflow/ledger.hpp"
#include "dataflow/snapshot.hpp"
#include "runtime/shard.hpp"

namespace keyline::state {
class Account;
class Keeper;
}  // namespace keyline::state

namespace keyline::dataflow {

using runtime::Task;

class Feed;
class Grace;
class Next;
class Sink;

/// What one shard has counted. Any thread may read it.
struct alignas(64) Counts {
    /// Only the shard writes, so there is no need to lock the bus.
    static void add(std::atomic<std::uint64_t>& count, std::uint64_t more) {
        count.store(count.load(std::memory_order_relaxed) + more, std::memory_order_relaxed);
    }

    std::atomic<std::uint64_t> records_in = 0;
    std::atomic<std::uint64_t> records_out = 0;
    std::atomic<std::uint64_t> far_ahead = 0;  // Times too far ahead of the clock to move a watermark.
};

/// What an operator shows of itself. Any thread may read it.
struct alignas(64) Gauges {
    std::atomic<Micros> watermark = start_of_time;
    // These are set as the operator is made.
    bool awaits_end = false;
    const state::Account* state = nullptr;
};

/// One node's work on one shard.
class alignas(64) Operator {
public:
    virtual ~Operator() = default;

    /// Passes on one or more batches, the last of them with this one's frontier and marker. It may use up `batch`.
    virtual Task<> process(Batch& batch, Next next) = 0;

    std::atomic<std::uint64_t> records_given = 0;
};

/// The rest of a stage's chain of operators.
class Next {
public:
    Next(const std::unique_ptr<Operator>* rest, const Ledger& ledger) : rest_(rest), ledger_(&ledger) {}

    Task<> push(Batch& batch) const {
        ledger_->drop_beyond_halt(batch);
        Counts::add((*rest_)->records_given, batch.size);
        return (*rest_)->process(batch, Next(rest_ + 1, *ledger_));
    }

private:
    const std::unique_ptr<Operator>* rest_;
    const Ledger* ledger_;
};

/// Whether a watermark that moves like this can set anything off.
using Wakes = std::function<bool(Micros from, Micros to)>;

/// What an operator is given when it is made. All that this refers to outlives the operator.
struct Setup {
    runtime::Shard& shard;
    const runtime::Shards& shards;
    state::Keeper& keeper;
    Feed& feed;
    Ledger& ledger;
    Grace& grace;
    Counts& counts;
    Gauges& gauges;
    const Budget& budget;

    std::string_view name;
    /// Orders what this node emits on time among what others do. It is above that of every node before it.
    std::uint16_t rank;
    /// Its part of the checkpoint, if it has one. It reads `saved` now, and one of its shards sets it at each barrier.
    Part* part;
    Sink* sink;
    /// For whatever the node's operators on different shards share. The first to be made sets it.
    std::shared_ptr<void>& shared;

    /// Each chunk passes here on only one shard.
    bool is_dealt;
    bool numbers_children;
    /// Its input comes from combiners.
    bool is_combined;
    /// Its records are in the order of their watermarks, and those are its own.
    bool has_one_watermark;
    /// Some step before it emits on time, and so may do that when the records have ended.
    bool follows_time;
    /// How far the watermarks of its records are behind the times in their positions.
    Micros lag;
    bool passes_over_late;
    /// As `Node::broadcasts`.
    bool gets_broadcasts;
    /// For the nodes that read the watermark after this one.
    std::vector<Wakes> wakes;
    /// For a watermark: the source of all its records, if that has partitions.
    std::optional<std::uint32_t> partitioned_source;

    void set_aside_late(const Batch& batch, Failures late) const {
        if (!passes_over_late) ledger.add(Reject::Kind::late, batch, std::move(late), name);
    }
};

}  // namespace keyline::dataflow
