#pragma once

#include "base/names.hpp"

#include <keyline/detail/graph.hpp>

namespace keyline::dataflow {

/// The time of a record that has none, such as a deletion.
inline constexpr Micros no_own_time = start_of_time;

/// As `add_watermark`, and gives each record with `no_own_time` the greatest time so far. With no delay, nothing is
/// late.
detail::NodeId add_lending_watermark(detail::Graph& graph, detail::NodeId input, std::string name,
                                     std::optional<Micros> max_delay);

}  // namespace keyline::dataflow
