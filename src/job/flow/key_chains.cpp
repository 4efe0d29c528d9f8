#include "job/flow/key_chains.hpp"

#include <algorithm>
#include <bit>

namespace keyline::job {

void KeyChains::link(std::span<void* const> states) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    table_.resize(std::bit_ceil(4 * states.size()));
    std::ranges::fill(table_, 0);
    const std::size_t mask = table_.size() - 1;
    states_.clear();
    state_of_.resize(states.size());
    for (std::size_t row = 0; row < states.size(); ++row) {
        std::size_t slot = (reinterpret_cast<std::uintptr_t>(states[row]) * golden_ratio >> 32) & mask;
        while (table_[slot] != 0 && states_[table_[slot] - 1] != states[row]) slot = (slot + 1) & mask;
        if (table_[slot] == 0) {
            states_.push_back(states[row]);
            table_[slot] = states_.size();
        }
        state_of_[row] = table_[slot] - 1;
    }
}

RowList KeyChains::last_rows() const {
    RowList rows(states_.size());
    for (std::uint32_t row = 0; row < state_of_.size(); ++row) rows[state_of_[row]] = row;
    return rows;
}

RowList KeyChains::predecessors(const Failures& failures) {
    latest_ = all_rows(states_.size());
    RowList before(state_of_.size());
    auto failure = failures.begin();
    for (std::uint32_t row = 0; row < before.size(); ++row) {
        before[row] = latest_[state_of_[row]];
        if (failure != failures.end() && failure->row == row) {
            ++failure;
        } else {
            latest_[state_of_[row]] = states_.size() + row;
        }
    }
    return before;
}

}  // namespace keyline::job
