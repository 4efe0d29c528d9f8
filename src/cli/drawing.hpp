#pragma once

#include "job/job.hpp"

namespace keyline::cli {

/// The steps that a job runs, as its metrics list them, in the language of Graphviz, or of Mermaid. Whatever the boxes
/// say is shown as it is.
std::string draw_dot(const job::Job& job);
std::string draw_mermaid(const job::Job& job);

}  // namespace keyline::cli
