#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace keyline::io {

/// Sorts by `place`, and keeps the first fault of each.
template <class Fault>
void keep_first_faults(std::vector<Fault>& faults, std::uint32_t Fault::* place) {
    std::map<std::uint32_t, Fault> first;
    for (Fault& fault : faults) first.try_emplace(fault.*place, std::move(fault));
    faults.clear();
    for (auto& [row, fault] : first) faults.push_back(std::move(fault));
}

}  // namespace keyline::io
