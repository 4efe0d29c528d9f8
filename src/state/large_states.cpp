#include "state/large_states.hpp"

#include <algorithm>

namespace keyline::state {
namespace {

constexpr std::size_t most_entries = 8;
/// About what could be written or read in the time that a record takes.
constexpr std::size_t bytes_per_record = 64;
/// A state gives way after this many records to one of its own size that has taken over.
constexpr std::size_t records_to_give_way = 256;

}  // namespace

void LargeStates::Entry::resize(std::size_t measured) {
    // A vector grows in leaps, so its average counts too.
    const std::size_t growth_per_use =
        std::max((measured - std::min(measured, bytes)) / (uses - measured_at), measured / uses);
    // By then it will have grown by an eighth.
    measure_at = uses + measured / std::max(8 * growth_per_use, 2 * bytes_per_record);
    measured_at = uses;
    bytes = measured;
}

LargeStates::Entry* LargeStates::use(std::uint64_t hash, std::size_t bytes, std::size_t uses) {
    auto entry = std::ranges::find(entries_, hash, &Entry::hash);
    if (entry == entries_.end()) {
        entry = entries_.size() < most_entries ? entries_.emplace(entry)
                                               : std::ranges::min_element(entries_, {}, &Entry::bytes);
        if (entry->bytes >= bytes) return nullptr;
        *entry = {.hash = hash};
    }
    entry->bytes = bytes;
    entry->uses += uses;
    entry->is_in_batch = true;
    return &*entry;
}

void LargeStates::end_batch(std::size_t rows) {
    std::size_t largest_used = 0;
    for (const Entry& entry : entries_) largest_used = std::max(largest_used, entry.is_in_batch ? entry.bytes : 0);
    const std::size_t cost = rows * (bytes_per_record + largest_used / records_to_give_way);
    for (Entry& entry : entries_) {
        entry.idle_cost = entry.is_in_batch ? 0 : entry.idle_cost + cost;
        entry.is_in_batch = false;
    }
    std::erase_if(entries_, [](const Entry& entry) { return entry.idle_cost >= entry.bytes; });
}

bool LargeStates::spares(std::uint64_t hash) const {
    const auto entry = std::ranges::find(entries_, hash, &Entry::hash);
    return entry != entries_.end() && is_spared(*entry);
}

LargeStates::Spared LargeStates::spared() const {
    Spared spared;
    for (const Entry& entry : entries_) {
        if (is_spared(entry)) spared = {spared.bytes + entry.bytes, std::max(spared.largest, entry.bytes)};
    }
    return spared;
}

}  // namespace keyline::state
