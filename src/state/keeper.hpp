#pragma once

#include "state/departures.hpp"
#include "state/hot_table.hpp"
#include "state/large_states.hpp"
#include "state/pressure.hpp"
#include "state/storage.hpp"

#include <algorithm>
#include <deque>

namespace keyline::state {

/// Keeps one shard's hot tables within their share of the budget, and writes their changes for checkpoints. It is the
/// only one on the shard that writes to the store, one batch at a time, and an entry leaves memory only once it is
/// there. Everything here belongs to the shard's thread.
class Keeper {
public:
    Keeper(runtime::Shard& shard, Storage& storage, std::size_t share_bytes, std::size_t resident_target = 0);

    runtime::Shard& shard() const { return shard_; }
    Storage& storage() const { return storage_; }

    /// The keeper's coroutine, which never ends.
    runtime::Task<> run();

    /// Moves all of a table to the store. Nothing may use the table meanwhile.
    runtime::Task<> flush(std::shared_ptr<HotTable> table);

    /// Gives up the tables that it is working on, so that their operators may go.
    void let_go() noexcept {
        unswept_.clear();
        to_flush_.clear();
    }

    /// How much a scan should read at once.
    std::size_t page_bytes() const { return std::clamp<std::size_t>(share_ / 64, 1 << 10, 256 << 10); }
    /// Whether batches should be smaller. That cannot help with one large state, but may with several.
    bool is_overdrawn() const { return bytes() > reachable(limit_beside(spared_.largest)) + write_bytes_ / 2; }
    bool could_hold(std::size_t more_bytes) const { return bytes() + more_bytes <= limit(); }

private:
    friend class HotTable;
    friend class Space;

    std::size_t bytes() const { return table_bytes_ + outgoing_.bytes() + writing_bytes_; }
    bool is_short_of_memory() const { return table_bytes_ > share_ / 3; }
    /// However much the states that are spared take, the others keep some room.
    std::size_t limit_beside(std::size_t spared_bytes) const {
        return std::max(pressure_.allowance(), spared_bytes + share_ / 3);
    }
    std::size_t limit() const { return limit_beside(spared_.bytes); }
    std::size_t reachable(std::size_t limit) const { return std::max(limit, unevictable_ + 3 * write_bytes_); }
    bool should_evict() const { return table_bytes_ + 2 * write_bytes_ > reachable(limit()); }
    /// The size at which a table's segments are split.
    std::size_t segment_bytes() const { return std::min<std::size_t>(write_bytes_ * 2 / 3, 48 << 20); }
    bool grows_in_step(const Segment& segment) const {
        return !is_short_of_memory() && segment.bytes() > segment_bytes() / 16;
    }
    std::size_t least_spared_bytes() const { return share_ / 8; }
    std::size_t large_state_bytes() const { return std::min<std::size_t>(least_spared_bytes(), 256 << 10); }

    Writes& outgoing() { return outgoing_; }
    bool is_writing() const { return writing_bytes_ != 0 || !outgoing_.empty(); }
    bool has_enough_to_write() const { return outgoing_.bytes() >= write_bytes_; }
    bool has_too_much_to_write() const { return outgoing_.bytes() >= 2 * write_bytes_; }

    Departures& departures();
    void keep_departed(std::span<const std::uint64_t> hashes, Array<std::uint32_t>& rows) const {
        departures_ ? departures_->keep_known(hashes, rows) : rows.clear();
    }

    void note_unpinned() { unevictable_ = 0; }
    /// True about once in `count` calls, and always for 0.
    bool one_in(std::size_t count) { return count <= 1 || (chance_ += 0x9E3779B9) < UINT32_MAX / count; }

    std::size_t readers_for(std::size_t keys) const;
    runtime::Task<> read(std::size_t keys, std::size_t readers, const std::function<void(std::size_t)>& read_part);

    runtime::Task<> write();
    runtime::Task<> sweep();
    runtime::Task<> evict();
    runtime::Task<> flush_one();
    static bool can_flush(const std::shared_ptr<HotTable>& table);
    void pass_victim();

    runtime::Shard& shard_;
    Storage& storage_;
    const std::size_t share_;
    const std::size_t write_bytes_;
    Pressure pressure_;
    LargeStates::Spared spared_;  // Summed over the spaces.

    std::list<HotTable*> tables_;  // The next to be evicted from is first.
    std::size_t table_bytes_ = 0;
    std::optional<Departures> departures_;  // From the first eviction on.
    Writes outgoing_;
    std::size_t writing_bytes_ = 0;

    std::deque<std::shared_ptr<HotTable>> unswept_;
    std::size_t unswept_spaces_ = 0;
    std::deque<std::shared_ptr<HotTable>> to_flush_;
    /// What is left when nothing more can be evicted until a table is unpinned or thaws. Waiting for less could
    /// deadlock.
    std::size_t unevictable_ = 0;
    std::size_t fruitless_turns_ = 0;
    std::uint64_t last_cut_ = 0;
    std::uint64_t growths_seen_ = 0;

    runtime::Duration time_per_read_ = std::chrono::microseconds(100);  // Until it is known, that of a disk.
    std::uint32_t chance_ = 0;
};

/// The tables of one operator on one shard.
class Space {
public:
    /// The tables of a space that does not spill are outside the keeper's budget, and in no checkpoint.
    Space(Keeper& keeper, bool spills)
        : keeper_(keeper),
          spills_(spills),
          account_(spills ? &keeper.table_bytes_ : nullptr),
          large_states_(keeper.least_spared_bytes()) {}
    Space(const Space&) = delete;
    Space& operator=(const Space&) = delete;
    ~Space() = default;

    Keeper& keeper() const { return keeper_; }
    bool spills() const { return spills_; }
    /// If the space spills, this counts against the keeper's share too.
    Account& account() { return account_; }

    /// Whether the operator may take another batch. It has to wait for this before each, with nothing pinned.
    bool has_room() const;

    LargeStates& large_states() { return large_states_; }
    /// Once the large states that a batch has used have been noted.
    void end_batch(std::size_t rows);

    /// What the tables hold now will be in the snapshot of this epoch.
    void freeze(std::uint64_t epoch);
    bool is_frozen() const { return frozen_for_ > keeper_.storage().last_cut(); }

private:
    Keeper& keeper_;
    bool spills_;
    Account account_;
    std::uint64_t frozen_for_ = 0;
    LargeStates large_states_;
    LargeStates::Spared spared_;  // As the keeper knows it.
};

}  // namespace keyline::state
