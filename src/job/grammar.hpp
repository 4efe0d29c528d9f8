#pragma once

#include "job/yaml/entries.hpp"

/// The one description of what a job file may hold, but for its steps, which each have a `Verb`.
namespace keyline::job {

/// The top-level entries, and through `Option::inner` all below them except steps.
std::span<const Option> job_options();

/// Those of all formats together.
std::span<const Option> options_of_formats();

}  // namespace keyline::job
