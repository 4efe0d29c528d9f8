#pragma once

#include "runtime/task.hpp"
#include "state/segment.hpp"
#include "state/store_key.hpp"
#include "state/writes.hpp"

#include <functional>
#include <list>
#include <memory>
#include <vector>

namespace keyline::state {

class HotTable;
class Space;

/// What the tables of one kind in one operator have in common.
struct TableKind {
    Space& space;
    SlotLayout layout;
    TableId id = 0;
    /// Its keys are not routed to shards, and so may be in any group.
    bool has_any_group = false;
    /// Called when all of a table's entries have gone to the store.
    std::function<void(const HotTable&)> on_emptied;
};

/// Live states by key, on one shard: a write-back cache in front of the store. It is cut into segments by key group, so
/// that growing it or evicting from it takes little time and memory at once.
///
/// State pointers hold until the next `resolve`, `load` or `erase`, and never across a suspension unless the table is
/// pinned.
class HotTable : public std::enable_shared_from_this<HotTable> {
public:
    /// A table that is `backed` may have entries that are in no slot, but packed or in the store.
    HotTable(const TableKind& kind, std::optional<Block> block, bool backed, std::size_t expected_size = 0);
    HotTable(const HotTable&) = delete;
    HotTable& operator=(const HotTable&) = delete;
    ~HotTable();

    const TableKind& kind() const { return kind_; }
    std::optional<Block> block() const { return block_; }
    bool is_backed() const { return backed_; }
    /// The entries in memory.
    std::size_t size() const;

    /// Brings the keys from `begin` on into slots, those in the store with one sorted read.
    /// A backed table needs this just before `resolve`.
    runtime::Task<> load(const Keys& keys, std::size_t begin = 0);
    /// The same, but blocks the shard.
    void load_now(const Keys& keys);
    /// Sets `states[row]` for each row from `begin` on. A key that is not there gets an initial state.
    void resolve(const Keys& keys, std::size_t begin, void** states);
    /// Where a state was found, for finding it again without a search.
    struct Shortcut {
        void* state = nullptr;
        std::uint8_t* flags = nullptr;
        std::uint64_t rebuilds = 0;
    };
    /// For a key that has just been resolved.
    Shortcut shortcut_to(const Keys& key) const;
    /// As `resolve`, but null if the entry has moved, or needs more than to be marked as used.
    void* follow(const Shortcut& shortcut) const {
        if (shortcut.state == nullptr || shortcut.rebuilds != rebuilds_) return nullptr;
        if (tracking_ != Tracking::by_flag) return shortcut.state;
        if ((*shortcut.flags & (pending | erased)) != 0) return nullptr;
        mark_as_used(*shortcut.flags);
        return shortcut.state;
    }
    /// The encoded state of one key, if it has one. It leaves the table as it is.
    runtime::Task<std::optional<std::string>> peek(const Keys& key) const;
    std::optional<std::string> peek_now(const Keys& key) const;
    /// What memory has of some key groups.
    struct Listing {
        ByteRows keys;
        ByteRows states;  // Encoded.
        ByteRows erased;
        unsigned end_group = 0;
        /// The store may have further keys.
        bool is_partial = false;
    };
    /// Lists as many groups from this one on as take about a MiB, and leaves the table as it is.
    Listing list(unsigned first_group) const;
    /// Notes what the states own, now that they may have changed.
    void measure(std::span<void* const> states);
    /// Removes the keys, whether or not they are in memory.
    void erase(const Keys& keys);

    /// Calls `visit(key, state)` for each entry in memory, in no order.
    template <class Visit>
    void for_each(Visit visit) const {
        Segment::KeySpace space;
        for (const auto& segment : segments_) {
            for (std::size_t index = 0; index < segment->end(); ++index) {
                if (segment->is_taken(index)) visit(segment->key(index, space), segment->state(index));
            }
        }
    }

    /// Keeps entries from being evicted while it lives.
    using Pin = std::shared_ptr<void>;
    Pin pin();

private:
    friend class Keeper;
    friend class Scan;
    friend class Space;

    /// How the entries that have changed are told from the others.
    enum class Tracking : std::uint8_t {
        /// Until the store is involved every entry is dirty, and flags and fingerprints are neither read nor written.
        none,
        /// Most entries changed before the last checkpoint, so until the next all are taken to be dirty again, and a
        /// change sets no flag. Their fingerprints still keep unchanged ones from being written. No entry is erased.
        by_fingerprint,
        by_flag,
    };

    struct ColdRead;
    struct Place {
        Segment* segment;
        std::size_t index;
    };

    static void mark_as_used(std::uint8_t& flags) { flags |= dirty | used | (flags & used) << 1; }

    // In hot_table.cpp: finding and growing.
    std::size_t segment_number(unsigned group) const { return (group - first_group_) * segments_per_group_ >> 20; }
    /// Starts to fetch a key's slot and what is known of it.
    void prefetch(const Keys& keys, std::size_t row) const;
    template <class Key>
    Place find(const Key& key) const;
    template <class Key>
    Place find_or_insert(const Key& key);
    template <class Key, bool Tracked, bool Large>
    bool try_resolve(const Keys& keys, std::size_t begin, void** states);
    template <class Key>
    void resolve_as(const Keys& keys, std::size_t begin, void** states);
    Place find(const Keys& keys, std::size_t row) const;
    Place find_or_insert(const Keys& keys, std::size_t row);
    Array<std::uint32_t> rows_not_in_slots(const Keys& keys, std::size_t begin) const;
    /// Tells the account how many keys there are now, unless they are no keys of records.
    void count_keys();
    void make_room(Segment& segment);
    void grow_if_nearly_full();
    void drop_erased(const Segment& segment, unsigned salt);
    bool is_in_store(std::uint8_t flags) const;
    void split();
    std::unique_ptr<Segment> make_segment(std::size_t entries, unsigned salt, bool has_packed = false) const;
    /// Replaces a segment by one with the entries for which `keep` holds.
    void rebuild(std::size_t number, unsigned salt, const std::function<bool(std::uint8_t flags)>& keep);

    // In hot_table_sizes.cpp: what states own.
    void measure(void* state);
    void measure_if_due(void* state, std::size_t uses);
    std::optional<Place> place_of(const void* state) const;
    std::uint64_t hash_of_entry(Place place) const;
    /// Makes the large states that are in use look hot to the next eviction.
    void spare_large_states(Segment& segment);

    // In hot_table_store.cpp: what goes to the store and comes from it.
    bool has_flags() const { return tracking_ != Tracking::none; }
    /// From now on, changes set flags.
    void track();
    void before_change(Place place);
    void write_store_key(std::string_view key, Array<char>& out) const;
    void write_entry(Place place);
    /// Completes an entry whose value has been written to the keeper's outgoing ones.
    void end_outgoing(std::string_view key, Writes::Kind kind);
    std::uint64_t departure_hash(std::string_view key) const;
    ColdRead plan_read(const Keys& keys, Array<std::uint32_t> rows) const;
    ColdRead peek_in_memory(const Keys& key, std::optional<std::string>& state) const;
    void restore(Place place, std::string_view encoded);
    void insert_found(const Keys& keys, const ColdRead& read);
    /// Makes the dirty entries pending, and returns whether there are any.
    bool mark_pending();
    /// Writes some of the pending entries, and returns whether any may be left.
    bool sweep_some();
    /// False if it stopped because the keeper has enough to write.
    bool write_dirty(std::size_t number, bool hot_too);
    void evict_clean(std::size_t number, bool hot_too);

    // In hot_table_packed.cpp: the entries between slots and the store.
    Packed* packed_for(std::string_view key) const;
    std::optional<Packed::Entry> find_packed(std::string_view key) const;
    /// Moves the keys at these rows back to slots, and gives the rows whose keys are not in memory.
    Array<std::uint32_t> unpack(const Keys& keys, Rows rows);
    /// Packs a segment's cold entries, or leaves that to the next round. False if packing does not pay.
    bool pack(std::size_t number);
    /// Writes changed entries from an offset on, and gives where it stopped.
    std::optional<std::size_t> write_packed(const Packed& packed, std::size_t from, bool is_sweep);
    void evict_packed(Segment& segment);
    void split_packed(const Packed& whole, std::size_t lower);

    const TableKind& kind_;
    std::optional<Block> block_;
    bool backed_;
    Tracking tracking_;
    std::size_t changes_ = 0;  // Written since the last barrier.
    std::size_t counted_keys_ = 0;
    bool loading_ = false;
    unsigned pins_ = 0;
    unsigned first_group_ = 0;
    unsigned groups_ = group_count;
    std::size_t segments_per_group_ = 0;  // Times 2^20.
    std::vector<std::unique_ptr<Segment>> segments_;
    /// Changes whenever entries move.
    std::uint64_t rebuilds_ = 0;
    std::size_t next_victim_ = 0;
    std::list<HotTable*>::iterator listed_;

    /// The entries in key order, for as long as none is added or moved.
    struct Order {
        Array<std::uint64_t> places;
        std::uint64_t rebuilds = 0;
    } order_;
};

}  // namespace keyline::state
