#include "state/pressure.hpp"

#include "runtime/allowance.hpp"
#include "runtime/resident.hpp"

#include <algorithm>

namespace keyline::state {
namespace {

constexpr runtime::Duration time_between_looks = std::chrono::milliseconds(2);
/// Evicting two bytes gives about one back to the system.
constexpr std::size_t given_up_per_excess_byte = 2;

}  // namespace

void Pressure::look(std::size_t table_bytes) {
    if (target_ == 0 || table_bytes < share_ / 8) return;
    const runtime::Duration now = platform_.steady_clock();
    if (now < next_look_) return;
    next_look_ = now + time_between_looks;

    const std::size_t resident = runtime::resident_memory();
    const std::size_t target = target_ + runtime::Claim::all_bytes();
    const std::size_t excess = resident - std::min(resident, target);
    given_up_ = std::min(given_up_per_excess_byte * excess / shards_, share_ / 2);

    // Trimming takes time in proportion to the heap, so it waits until memory has grown by a fraction of that.
    trimmed_at_ = std::min(trimmed_at_, excess);
    if (excess - trimmed_at_ <= target / 64) return;
    trimmed_at_ = excess;
    runtime::note_memory_shortage();
    runtime::trim_allocator();
}

}  // namespace keyline::state
