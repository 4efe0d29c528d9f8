#pragma once

#include "job/flow/step.hpp"

namespace keyline::job {

/// Whether this is a stream of several sources' records that can be put in time order.
bool can_be_sorted(const Shape& shape);

/// Puts such a stream in time order, if a later step depends on order and no earlier one has done so.
std::unique_ptr<Step> make_time_order(const Shape& input, std::string name);

}  // namespace keyline::job
