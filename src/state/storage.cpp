#include "state/storage.hpp"

#include <algorithm>
#include <filesystem>

namespace keyline::state {

Storage::Storage(OpenStore open, StoreOptions options, const runtime::Shards& shards, std::uint64_t epoch)
    : open_(std::move(open)), options_(std::move(options)), shards_(shards), last_cut_(epoch) {
    if (!is_restored_) return;
    // The store may not be opened for a long time. What is wrong with its folder is reported then.
    std::error_code failure;
    for (const auto& file : std::filesystem::directory_iterator(options_.snapshot, failure)) {
        if (const std::uintmax_t size = file.file_size(failure); !failure) disk_bytes_ += size;
    }
}

Store& Storage::store() {
    const std::lock_guard lock(opening_);
    if (!store_) store_ = open_(options_);
    return *store_;
}

void Storage::write(const Writes& writes) {
    writes.write_to(store());
    entries_written += writes.keys.size();
    discard_unwanted();
    disk_bytes_ = store().disk_bytes();
}

bool Storage::cut(std::uint64_t epoch, const std::string& folder) {
    const bool has_changed = std::exchange(written_at_cut_, entries_written) != entries_written;
    if (has_changed) {
        discard_unwanted();
        store().snapshot(folder);
        const std::lock_guard lock(opening_);
        options_.snapshot = folder;
    }
    last_cut_.store(epoch, std::memory_order_release);
    shards_.notify_all();
    return has_changed;
}

void Storage::close() noexcept {
    if (options_.folder.empty()) return;
    store_ = nullptr;
    options_.read_only = true;
}

void Storage::drop(TableId first, TableId count) {
    const std::lock_guard lock(mutex_);
    dropped_.emplace_back(table_start(first), table_start(first + count));
}

void Storage::raise_floor(TableId table, unsigned shard, Block block) {
    const std::lock_guard lock(mutex_);
    std::vector<Block>& of_shard = floors_[table].of_shard;
    of_shard.resize(shards_.size(), std::numeric_limits<Block>::min());
    of_shard[shard] = block;
}

void Storage::note_swept(std::size_t count) {
    if (unswept_.fetch_sub(count) == count) shards_[0].notify();
}

void Storage::discard_unwanted() {
    std::vector<std::pair<std::string, std::string>> ranges;
    {
        const std::lock_guard lock(mutex_);
        ranges.swap(dropped_);
        for (auto& [table, floor] : floors_) {
            const Block least = std::ranges::min(floor.of_shard);
            if (least == std::exchange(floor.dropped_to, least)) continue;
            // From the table's start, since a checkpoint may write a block that has closed after its barrier.
            ranges.emplace_back(table_start(table), block_start(table, least));
        }
    }
    for (const auto& [from, to] : ranges) store().discard(from, to);
}

}  // namespace keyline::state
