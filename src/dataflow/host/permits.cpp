#include "dataflow/host/permits.hpp"

#include <algorithm>

namespace keyline::dataflow {

bool Permits::take(unsigned shard, ChunkNumber chunk) {
    const std::lock_guard lock(mutex_);
    const ChunkNumber before = std::exchange(wanted_for_[shard], chunk);
    const bool is_given = free_ != 0 && std::ranges::min(wanted_for_) == chunk;
    if (is_given) {
        --free_;
        wanted_for_[shard] = none;
    }
    if (before < wanted_for_[shard]) offer();
    return is_given;
}

void Permits::withdraw(unsigned shard) {
    const std::lock_guard lock(mutex_);
    wanted_for_[shard] = none;
    offer();
}

void Permits::give_back() {
    const std::lock_guard lock(mutex_);
    ++free_;
    offer();
}

void Permits::offer() {
    const auto first = std::ranges::min_element(wanted_for_);
    if (free_ == 0 || *first == none) return;
    version_.fetch_add(1, std::memory_order_release);
    shards_[static_cast<unsigned>(first - wanted_for_.begin())].notify();
}

}  // namespace keyline::dataflow
