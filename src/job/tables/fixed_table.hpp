#pragma once

#include "job/flow/step.hpp"

/// Tables whose rows never change once they are there, and which so also serve as streams.
namespace keyline::job {

/// Sets the slots that `outlet` carries so that each of the batch's values is a new row.
void mark_as_new(Batch& batch, const Outlet& outlet);

/// The stream of such a table's rows, as they come.
std::unique_ptr<Step> make_stream_of(const Shape& table, std::string name);

}  // namespace keyline::job
