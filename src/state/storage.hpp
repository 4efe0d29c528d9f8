#pragma once

#include "runtime/shard.hpp"
#include "state/store.hpp"
#include "state/store_key.hpp"
#include "state/writes.hpp"

#include <atomic>
#include <map>
#include <mutex>

namespace keyline::state {

/// What the shards of a run share of its state: the store, which is opened when it is first needed, and the progress of
/// the snapshot being made. Any thread may call it.
///
/// A snapshot has to hold the state as it was at a barrier. So an operator freezes when the barrier passes: what it had
/// changed until then is written, and nothing later is until the snapshot has been cut.
class Storage {
public:
    Storage(OpenStore open, StoreOptions options, const runtime::Shards& shards, std::uint64_t epoch);

    unsigned shard_count() const { return shards_.size(); }
    /// Whether the store starts with the entries of an earlier run.
    bool is_restored() const { return is_restored_; }

    /// As of the last write.
    std::uint64_t disk_bytes() const { return disk_bytes_; }

    // These block.
    Store& store();
    void write(const Writes& writes);
    /// Makes the snapshot, unless nothing has been written since the last, and lets frozen operators write again.
    bool cut(std::uint64_t epoch, const std::string& folder);

    /// Once the run has ended: gives up the state folder. Later reads go to the last snapshot.
    void close() noexcept;

    /// Drops whole tables from the store, some time before the next snapshot.
    void drop(TableId first, TableId count);
    /// Says that a shard will never read the blocks before this one again. They are dropped once all have said so.
    void raise_floor(TableId table, unsigned shard, Block block);

    void note_frozen() { ++unswept_; }
    void note_swept(std::size_t count);
    bool is_swept() const { return unswept_ == 0; }
    std::uint64_t last_cut() const { return last_cut_.load(std::memory_order_acquire); }

    /// Growing a large table pauses its shard, and soon all others. Theirs are about as full, so they had better grow
    /// now than each in turn.
    void announce_growth() {
        ++growths_;
        shards_.notify_all();
    }
    std::uint64_t growths() const { return growths_; }

    std::atomic<std::uint64_t> entries_read = 0;
    std::atomic<std::uint64_t> entries_written = 0;

private:
    struct Floor {
        std::vector<Block> of_shard;
        Block dropped_to = std::numeric_limits<Block>::min();
    };

    void discard_unwanted();

    const OpenStore open_;
    StoreOptions options_;
    const bool is_restored_ = !options_.snapshot.empty();
    const runtime::Shards& shards_;

    std::mutex opening_;
    std::unique_ptr<Store> store_;

    std::mutex mutex_;
    std::map<TableId, Floor> floors_;
    std::vector<std::pair<std::string, std::string>> dropped_;
    std::uint64_t written_at_cut_ = 0;

    std::atomic<std::size_t> unswept_ = 0;
    std::atomic<std::uint64_t> last_cut_;
    std::atomic<std::uint64_t> growths_ = 0;
    std::atomic<std::uint64_t> disk_bytes_ = 0;
};

}  // namespace keyline::state
