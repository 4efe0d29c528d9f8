#pragma once

#include "job/flow/step.hpp"

namespace keyline::job {

/// A `map`, or with `keeps_fields` a `set`. Throws `Error`.
std::unique_ptr<Step> make_map(const StepSite& site, bool keeps_fields);

}  // namespace keyline::job
