#include "state/hot_table.hpp"
#include "state/keeper.hpp"

#include <algorithm>

namespace keyline::state {
namespace {

/// A state is measured about once in as many changes as it has multiples of this, which bounds the cost per change.
constexpr std::size_t bytes_per_measure = 8 << 10;
/// From this size on, a state is measured at most once for a batch.
constexpr std::size_t least_grouped = 2 << 10;

}  // namespace

void HotTable::measure(std::span<void* const> states) {
    Space& space = kind_.space;
    if (!kind_.layout.type->plain) {
        Array<void*> grouped;
        for (void* state : states) Segment::measured(state) < least_grouped ? measure(state) : grouped.push_back(state);
        std::ranges::sort(grouped);
        for (void **first = grouped.begin(), **end = first; first != grouped.end(); first = end) {
            end = std::find_if(first, grouped.end(), [&](void* state) { return state != *first; });
            measure_if_due(*first, end - first);
        }
    }
    // Pages are used within a batch of the states that lead to them.
    if (!kind_.has_any_group) space.end_batch(states.size());
}

void HotTable::measure_if_due(void* state, std::size_t uses) {
    Keeper& keeper = kind_.space.keeper();
    const std::size_t bytes = Segment::measured(state);
    const bool is_large = bytes >= keeper.large_state_bytes() && !kind_.has_any_group && kind_.space.spills();
    const std::optional<Place> place = is_large ? place_of(state) : std::nullopt;
    LargeStates::Entry* const large =
        place ? kind_.space.large_states().use(hash_of_entry(*place), bytes, uses) : nullptr;
    if ((large != nullptr && large->is_fresh()) || !keeper.one_in(bytes / bytes_per_measure / uses)) return;
    measure(state);
    if (large != nullptr) large->resize(Segment::measured(state));
}

void HotTable::measure(void* state) {
    if (kind_.layout.type->plain) return;
    std::uint32_t& measured = Segment::measured(state);
    kind_.space.account() -= measured;
    // Evictions leave holes in the allocator's pages.
    const std::size_t owned = kind_.layout.type->heap_bytes(state);
    measured = static_cast<std::uint32_t>(std::min<std::size_t>(owned + owned / 4, UINT32_MAX));
    kind_.space.account() += measured;
}

std::optional<HotTable::Place> HotTable::place_of(const void* state) const {
    for (const auto& segment : segments_) {
        if (const std::optional<std::size_t> index = segment->index_of(state)) return Place{segment.get(), *index};
    }
    return std::nullopt;
}

std::uint64_t HotTable::hash_of_entry(Place place) const {
    Segment::KeySpace space;
    return departure_hash(place.segment->key(place.index, space));
}

void HotTable::spare_large_states(Segment& segment) {
    const LargeStates& large = kind_.space.large_states();
    if (kind_.layout.type->plain || large.spared().bytes == 0) return;
    const std::size_t least_bytes = kind_.space.keeper().large_state_bytes();
    for (std::size_t index = 0; index < segment.end(); ++index) {
        if (!segment.is_taken(index) || Segment::measured(segment.state(index)) < least_bytes) continue;
        if (large.spares(hash_of_entry({&segment, index}))) segment.flags(index) |= used | hot;
    }
}

}  // namespace keyline::state
