#pragma once

#include "dataflow/graph.hpp"

namespace keyline::dataflow {

/// The graph's steps, each after those that it reads. They are the ones that its front end has listed, or else its
/// named nodes, each with its companions.
std::vector<StepOutline> outline(const Graph& graph);

}  // namespace keyline::dataflow
