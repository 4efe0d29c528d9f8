#pragma once

#include "job/outline.hpp"

namespace keyline::cli {

/// A job's graph in the language of Graphviz, or of Mermaid. Whatever the boxes say is shown as it is.
std::string draw_dot(const std::vector<job::Box>& boxes);
std::string draw_mermaid(const std::vector<job::Box>& boxes);

}  // namespace keyline::cli
