#pragma once

#include "dataflow/operator.hpp"

#include <keyline/detail/graph.hpp>

namespace keyline::dataflow {

/// Goes before a window's exchange, and sends one state for each key and slice instead of the records. It holds them
/// until a marker comes or its table has outgrown the cache. Where that reduces little, it gives each record a state of
/// its own, and looks nothing up.
std::unique_ptr<Operator> make_combiner(const detail::WindowSpec& spec, const Setup& setup);

}  // namespace keyline::dataflow
