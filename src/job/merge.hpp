#pragma once

#include "job/flow/step.hpp"

namespace keyline::job {

/// Merges the streams that the list `from` names, which have the shapes `inputs`. Throws `Error`.
std::unique_ptr<Step> make_merge(const YamlNode& from, std::vector<Shape> inputs, std::string name);

}  // namespace keyline::job
