#pragma once

#include "job/flow/step.hpp"

namespace keyline::job {

enum class Keeps : std::uint8_t { first, last };

/// Keeps one whole value for each key, and gives them in key order when input ends. With `Keeps::last`, the input may
/// be a table's changes. `shape` must outlive the graph.
detail::NodeId add_settled_rows(detail::Graph& graph, detail::NodeId input, std::string name, Keeps keeps,
                                const Shape& shape, const Outlet& outlet);

}  // namespace keyline::job
