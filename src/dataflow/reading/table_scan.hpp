#pragma once

#include "state/hot_table.hpp"

#include <keyline/detail/states_of_run.hpp>

namespace keyline::dataflow {

/// Work that blocks is done aside, on another thread.
enum class Venue : std::uint8_t { on_shard, aside };
/// Has the table's shard do some work, which may be done twice, and returns when that is done.
using Consult = std::function<void(const std::function<void()>& work, Venue venue)>;

/// Visits the entries of one shard's table from another thread, a few key groups at a time, while the shard goes on.
/// False if the visitor ended it.
bool scan_groups(const state::HotTable& table, unsigned first_group, unsigned end_group, const Consult& consult,
                 const detail::VisitEntry& visit);

}  // namespace keyline::dataflow
