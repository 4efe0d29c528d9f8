#pragma once

#include "state/hot_table.hpp"
#include "state/states.hpp"

namespace keyline::state {

/// Goes through the entries of one block that this shard owns, in key order, a page at a time. A table that is wholly
/// in memory is read where it is. Any other is first moved to the store, so the scan takes little memory.
class Scan {
public:
    /// Entries, which stay valid for as long as this lives.
    struct Page {
        ByteRows keys;
        Array<void*> states;
        HotTable::Pin pin;
        std::optional<States> decoded;
        std::size_t stored_bytes = 0;  // Of those that were decoded.
    };

    /// `table` is null if none of the block is in memory. Nothing may change it until the scan and its pages are gone.
    /// With no block, it goes through a table that is filed by key group, in order of group and then key. That is
    /// always read from the store, and the keys that have been passed may be erased.
    Scan(const TableKind& kind, std::optional<Block> block, std::shared_ptr<HotTable> table);

    /// Whether `next_page` has to be awaited before anything else is asked.
    bool needs_page() const { return !last_page_ && (!page_ || row_ == page_->keys.size()); }
    runtime::Task<> next_page();

    bool is_done() const { return row_ == page_->keys.size(); }
    std::string_view key() const { return page_->keys[row_]; }
    void* state() const { return page_->states[row_]; }
    const std::shared_ptr<Page>& page() const { return page_; }
    void advance() { ++row_; }

private:
    bool sort_in_memory();
    void page_from_memory();
    runtime::Task<> page_from_store();

    const TableKind& kind_;
    std::shared_ptr<HotTable> table_;
    HotTable::Pin pin_;     // Set if it reads from memory.
    std::size_t next_ = 0;  // In the table's order.
    std::optional<Block> block_;
    std::string from_;  // In the store.
    std::shared_ptr<Page> page_;
    std::size_t row_ = 0;
    bool last_page_ = false;
};

}  // namespace keyline::state
