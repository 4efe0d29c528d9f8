#include "state/rocks_garbage.hpp"

#include <rocksdb/table_properties.h>

#include <utility>

namespace keyline::state {
namespace {

using namespace std::chrono_literals;

constexpr double most_dead_share = 2.0 / 3;
/// What is rewritten will probably be so again soon, so up to about five copies of it may pile up.
constexpr double weight_of_replaced = 0.85;
constexpr std::uint64_t least_compacted_bytes = 1 << 20;

}  // namespace

void Garbage::note_entries(std::size_t replaced, std::size_t deleted) {
    const std::lock_guard lock(mutex_);
    dead_entries_ += weight_of_replaced * static_cast<double>(replaced) + 2 * static_cast<double>(deleted);
    has_deleted_ |= deleted != 0;
    if (dead_entries_ > next_look_) look();
}

void Garbage::note_range(std::string_view from, std::string_view to) {
    const rocksdb::Range range({from.data(), from.size()}, {to.data(), to.size()});
    std::uint64_t bytes = 0;
    db_.GetApproximateSizes(&range, 1, &bytes).PermitUncheckedError();
    const std::lock_guard lock(mutex_);
    std::uint64_t& noted = dead_bytes_[std::string(from)];
    if (bytes <= noted + noted / 4) return;
    noted = bytes;
    has_deleted_ = true;
    look();
}

void Garbage::settle() {
    std::unique_lock lock(mutex_);
    if (!std::exchange(has_deleted_, false)) return;
    const auto wait = [&] {
        const std::shared_future<void> compaction = compaction_;
        lock.unlock();
        if (compaction.valid()) compaction.wait_for(1s);
        lock.lock();
    };
    wait();
    look();
    wait();
}

void Garbage::look() {
    next_look_ = 1.25 * dead_entries_ + 1000;
    rocksdb::TablePropertiesCollection files;
    if (compaction_.valid() && compaction_.wait_for(0s) != std::future_status::ready) return;
    if (!db_.GetPropertiesOfAllTables(&files).ok()) return;  // A read or write will report what is wrong.

    std::uint64_t entries = 1;
    std::uint64_t bytes = 1;
    for (const auto& [name, file] : files) {
        entries += file->num_entries;
        bytes += file->data_size;
    }
    double share = dead_entries_ / static_cast<double>(entries);
    for (const auto& [start, dead] : dead_bytes_) share += static_cast<double>(dead) / static_cast<double>(bytes);
    if (share < most_dead_share || bytes < least_compacted_bytes) return;

    dead_entries_ = next_look_ = 0;
    dead_bytes_.clear();
    compaction_ = std::async(std::launch::async, [this] {
        rocksdb::CompactRangeOptions options;
        options.exclusive_manual_compaction = false;
        options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
        options.canceled = &is_cancelled_;
        // Otherwise it first waits for fewer sorted runs, which may never come, and cannot be cancelled meanwhile.
        options.allow_write_stall = true;
        // The database remembers a failure, and the next write reports it.
        db_.CompactRange(options, nullptr, nullptr).PermitUncheckedError();
    });
}

}  // namespace keyline::state
