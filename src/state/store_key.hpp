#pragma once

#include "base/names.hpp"

#include <optional>
#include <string>

// A stored key is its table's number in four bytes, then its place, then its canonical bytes. In a table that is filed
// by time, the place is the block, in eight bytes. In any other it is the key group, in two, so that shards and
// segments write files that do not overlap.
namespace keyline::state {

using TableId = std::uint32_t;
using Block = std::int64_t;

inline constexpr std::size_t table_id_bytes = 4;
inline constexpr std::size_t block_prefix_bytes = table_id_bytes + 8;
inline constexpr std::size_t group_prefix_bytes = table_id_bytes + 2;

inline void write_store_prefix(Array<char>& out, TableId table, std::optional<Block> block, unsigned group) {
    stored::write_fixed(out, __builtin_bswap32(table));
    if (block) return ordered::write_word(out, ordered::from_signed(*block));
    stored::write_fixed(out, __builtin_bswap16(static_cast<std::uint16_t>(group)));
}

/// What sorts just before all keys of the block.
inline std::string block_start(TableId table, Block block) {
    Array<char> bytes;
    write_store_prefix(bytes, table, block, 0);
    return std::string(stored::view(bytes));
}

/// What sorts just before all keys of the table.
inline std::string table_start(TableId table) { return block_start(table, 0).substr(0, table_id_bytes); }

inline Block block_in(std::string_view store_key) {
    store_key.remove_prefix(table_id_bytes);
    return ordered::to_signed(ordered::read_word(store_key));
}

}  // namespace keyline::state
