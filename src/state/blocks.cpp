#include "state/blocks.hpp"

#include "state/keeper.hpp"

#include <numeric>
#include <set>

namespace keyline::state {

Blocks::Blocks(Space& space, SlotLayout layout, TableId id) : kind_{space, std::move(layout), id} {
    kind_.on_emptied = [this](const HotTable& table) {
        const auto found = tables_.find(*table.block());
        // Whoever else holds the table, besides this and the keeper, is about to use it.
        if (found == tables_.end() || found->second.get() != &table || found->second.use_count() > 2) return;
        stored_from_ = std::min(stored_from_, found->first);
        stored_to_ = std::max(stored_to_, found->first);
        tables_.erase(found);
    };
}

std::optional<Block> Blocks::first_stored(Block from) const {
    std::optional<Block> first;
    const auto visit = [&](std::string_view key, std::string_view) {
        first = block_in(key);
        return false;
    };
    kind_.space.keeper().storage().store().scan(block_start(kind_.id, from), table_start(kind_.id + 1), visit);
    return first;
}

runtime::Task<> Blocks::restore() {
    const std::function<void()> find_range = [this] {
        const std::optional<Block> first = first_stored(std::numeric_limits<Block>::min());
        if (!first) return;
        stored_from_ = stored_to_ = *first;
        for (Block beyond = std::numeric_limits<Block>::max(); stored_to_ + 1 < beyond;) {
            const Block middle = std::midpoint(stored_to_, beyond);
            const std::optional<Block> found = first_stored(middle);
            found ? stored_to_ = *found : beyond = middle;
        }
    };
    co_await kind_.space.keeper().shard().offload(find_range);
}

std::shared_ptr<HotTable> Blocks::table(Block block) {
    const auto after = tables_.lower_bound(block);
    if (after != tables_.end() && after->first == block) return after->second;
    return tables_
        .emplace_hint(after, block,
                      std::make_shared<HotTable>(kind_, block, may_be_stored(block), std::exchange(last_size_, 0)))
        ->second;
}

runtime::Task<std::optional<Block>> Blocks::first_from(Block from) {
    while (true) {
        const auto table = tables_.lower_bound(from);
        const std::optional<Block> in_memory = table == tables_.end() ? std::nullopt : std::optional(table->first);
        const Block least_stored = std::max(from, stored_from_);
        if (least_stored > stored_to_ || (in_memory && *in_memory <= least_stored)) co_return in_memory;

        const std::size_t tables_before = tables_.size();
        std::optional<Block> stored;
        const std::function<void()> seek = [&] { stored = first_stored(least_stored); };
        co_await kind_.space.keeper().shard().offload(seek);
        if (tables_.size() != tables_before) continue;  // One has gone to the store meanwhile.
        if (!stored) stored_to_ = least_stored - 1;
        if (!stored || (in_memory && *in_memory < *stored)) co_return in_memory;
        co_return stored;
    }
}

Scan Blocks::scan(Block block) {
    const auto found = tables_.find(block);
    return {kind_, block, found == tables_.end() ? nullptr : found->second};
}

std::shared_ptr<const HotTable> Blocks::table_to_read(Block block) const {
    const auto found = tables_.find(block);
    return found != tables_.end() ? found->second : std::make_shared<HotTable>(kind_, block, may_be_stored(block));
}

runtime::Task<> Blocks::peek(const Keys& key, const std::function<void(Block, std::string_view)>& visit) const {
    runtime::Shard& shard = kind_.space.keeper().shard();
    std::set<Block> blocks;
    for (const auto& [block, table] : tables_) blocks.insert(block);
    const std::function<void()> add_stored = [&, from = std::max(floor_, stored_from_)] {
        for (auto block = first_stored(from); block; block = first_stored(*block + 1)) blocks.insert(*block);
    };
    if (stored_from_ <= stored_to_) co_await shard.offload(add_stored);
    for (const Block block : blocks) {
        // As for a table without blocks, the read that may wait for a disk only warms the cache.
        const std::shared_ptr<const HotTable> warming = table_to_read(block);
        if (warming->is_backed()) co_await warming->peek(key);
        if (const std::optional<std::string> entry = table_to_read(block)->peek_now(key)) visit(block, *entry);
        co_await shard.take_turns();
    }
}

void Blocks::note_size(const HotTable& table) {
    constexpr std::size_t most_bytes = 4 << 20;
    const std::size_t bytes = table.size() * kind_.layout.stride;
    last_size_ = bytes <= most_bytes && kind_.space.keeper().could_hold(64 * bytes) ? table.size() : 0;
}

std::map<Block, std::shared_ptr<HotTable>> Blocks::take_all() {
    for (const auto& [block, table] : tables_) {
        if (table->size() > last_size_) note_size(*table);
    }
    return std::exchange(tables_, {});
}

void Blocks::drop_before(Block block) {
    floor_ = std::max(floor_, block);
    const auto end = tables_.lower_bound(block);
    if (end != tables_.begin()) note_size(*std::prev(end)->second);
    tables_.erase(tables_.begin(), end);
}

void Blocks::release_dropped() {
    const Keeper& keeper = kind_.space.keeper();
    keeper.storage().raise_floor(kind_.id, keeper.shard().index(), floor_);
}

}  // namespace keyline::state
