#pragma once

#include "job/flow/step.hpp"

namespace keyline::job {

/// The table as a stream of `{op, before, after}`.
std::unique_ptr<Step> make_changes_of(const Shape& table, std::string name);

}  // namespace keyline::job
