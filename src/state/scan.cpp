#include "state/scan.hpp"

#include "state/byte_sort.hpp"
#include "state/keeper.hpp"

namespace keyline::state {
namespace {

using runtime::Task;

constexpr std::size_t sorting_bytes_per_entry = 36;
constexpr std::size_t entries_ahead = 16;
constexpr unsigned index_bits = 40;
constexpr std::uint64_t index_mask = (std::uint64_t{1} << index_bits) - 1;

}  // namespace

Scan::Scan(const TableKind& kind, std::optional<Block> block, std::shared_ptr<HotTable> table)
    : kind_(kind), table_(std::move(table)), block_(block) {}

Task<> Scan::next_page() {
    if (!page_ && table_) {
        if (block_ && sort_in_memory()) {
            pin_ = table_->pin();
        } else {
            co_await kind_.space.keeper().flush(table_);
        }
    }
    row_ = 0;
    if (pin_) {
        page_from_memory();
    } else {
        co_await page_from_store();
    }
}

bool Scan::sort_in_memory() {
    HotTable& table = *table_;
    HotTable::Order& order = table.order_;
    const std::size_t size = table.size();
    if (table.is_backed()) return false;
    if (order.rebuilds == table.rebuilds_ && order.places.size() == size) return true;
    if (size > batch_rows && !kind_.space.keeper().could_hold(size * sorting_bytes_per_entry)) return false;

    Array<std::uint64_t> places;
    places.reserve(size);
    for (std::uint64_t number = 0; number < table.segments_.size(); ++number) {
        const Segment& segment = *table.segments_[number];
        for (std::size_t index = 0; index < segment.end(); ++index) {
            if (segment.is_taken(index)) places.push_back(number << index_bits | index);
        }
    }
    Segment::KeySpace space;
    const auto key = [&](std::size_t i) {
        return table.segments_[places[i] >> index_bits]->key(places[i] & index_mask, space);
    };
    kind_.space.account() += (size - order.places.size()) * sizeof(std::uint64_t);
    order = {detail::gather(places, sort_bytes(size, key)), table.rebuilds_};
    return true;
}

void Scan::page_from_memory() {
    const Array<std::uint64_t>& places = table_->order_.places;
    page_ = std::make_shared<Page>();
    page_->pin = pin_;
    Segment::KeySpace space;
    for (const std::size_t end = std::min(places.size(), next_ + batch_rows);
         next_ < end && page_->keys.joined().size() < kind_.space.keeper().page_bytes(); ++next_) {
        const std::uint64_t ahead = places[std::min(next_ + entries_ahead, places.size() - 1)];
        table_->segments_[ahead >> index_bits]->view().prefetch(ahead & index_mask);
        const Segment& segment = *table_->segments_[places[next_] >> index_bits];
        page_->keys.push_back(segment.key(places[next_] & index_mask, space));
        page_->states.push_back(segment.state(places[next_] & index_mask));
    }
    last_page_ = next_ == places.size();
}

Task<> Scan::page_from_store() {
    Keeper& keeper = kind_.space.keeper();
    if (!page_) from_ = block_ ? block_start(kind_.id, *block_) : table_start(kind_.id);
    const std::string end = block_ ? block_start(kind_.id, *block_ + 1) : table_start(kind_.id + 1);
    page_ = std::make_shared<Page>();
    ByteRows values;
    last_page_ = true;
    const auto visit = [&](std::string_view store_key, std::string_view value) {
        const std::string_view key = store_key.substr(block_ ? block_prefix_bytes : group_prefix_bytes);
        const unsigned group = group_of_bytes(key, kind_.layout.word_keys);
        if (owner_of(group, keeper.storage().shard_count()) != keeper.shard().index()) return true;
        last_page_ =
            values.size() < batch_rows && values.joined().size() + page_->keys.joined().size() < keeper.page_bytes();
        if (!last_page_) {
            from_ = store_key;
            return false;
        }
        page_->keys.push_back(key);
        values.push_back(value);
        return true;
    };
    const std::function<void()> read = [&] { keeper.storage().store().scan(std::string(from_), end, visit); };
    co_await keeper.shard().offload(read);

    keeper.storage().entries_read += values.size();
    page_->stored_bytes = values.joined().size();
    States& decoded = page_->decoded.emplace(*kind_.layout.type, values.size());
    for (std::size_t row = 0; row < values.size(); ++row) {
        page_->states.push_back(decoded.add_initial());
        kind_.layout.type->decode(values[row], page_->states.back());
    }
}

}  // namespace keyline::state
