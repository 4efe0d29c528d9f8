#pragma once

#include "dataflow/windows/windowing.hpp"
#include "support/numbers.hpp"

namespace keyline::testing {

/// Adds a step of a random job that works on packed rows. Of two inputs, the first is the table or the right side.
detail::NodeId add_packed_step(detail::Graph& graph, const Step& step, const std::vector<detail::NodeId>& inputs,
                               KeyForm form);

enum class Packing : std::uint8_t { records, rows, riders };

/// A packed number is longer the more is left of it after dividing by 40, so that collections need pages.
detail::NodeId add_packing(detail::Graph& graph, detail::NodeId input, Packing packing);

/// Makes each value the `digest` of its rider, if it has one, and its parts.
detail::NodeId add_unpacking(detail::Graph& graph, detail::NodeId input);

detail::PackedStep packed_step(std::string name, KeyForm form);

}  // namespace keyline::testing
