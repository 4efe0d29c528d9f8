#pragma once

#include "state/scan.hpp"

#include <map>

namespace keyline::state {

/// State that is filed by time: a table for each block of time that has entries. Blocks are dropped whole, from the
/// earliest on. One that is wholly in the store takes no memory.
class Blocks {
public:
    Blocks(Space& space, SlotLayout layout, TableId id);
    Blocks(const Blocks&) = delete;
    Blocks& operator=(const Blocks&) = delete;
    ~Blocks() = default;

    /// Before anything else, if the store may have blocks from an earlier run.
    runtime::Task<> restore();

    /// The block's table, made if need be.
    std::shared_ptr<HotTable> table(Block block);

    /// The first block from this one on that may have entries.
    runtime::Task<std::optional<Block>> first_from(Block from);
    /// Only for a block that `first_from` gave.
    Scan scan(Block block);

    /// Visits the key's encoded entry in each block that has one, in order. It changes nothing, and so may run while
    /// the blocks are in use.
    runtime::Task<> peek(const Keys& key, const std::function<void(Block, std::string_view)>& visit) const;

    /// For blocks that do not spill: gives up all tables.
    std::map<Block, std::shared_ptr<HotTable>> take_all();

    void drop_before(Block block);
    /// Lets the store drop what `drop_before` has. The space must not be frozen.
    void release_dropped();

private:
    bool may_be_stored(Block block) const { return stored_from_ <= block && block <= stored_to_; }

    /// The first block from this one on for which the store has an entry of any shard. It blocks.
    std::optional<Block> first_stored(Block from) const;

    /// The block's table, or else one that only reads the store.
    std::shared_ptr<const HotTable> table_to_read(Block block) const;

    void note_size(const HotTable& table);

    TableKind kind_;
    /// The next table starts as large as the last one ended, which saves growing it step by step.
    std::size_t last_size_ = 0;
    std::map<Block, std::shared_ptr<HotTable>> tables_;
    // Blocks with no table have entries in the store only within this range.
    Block stored_from_ = std::numeric_limits<Block>::max();
    Block stored_to_ = std::numeric_limits<Block>::min();
    Block floor_ = std::numeric_limits<Block>::min();
};

}  // namespace keyline::state
