#pragma once

#include "job/flow/description.hpp"

#include <keyline/detail/collection.hpp>

namespace keyline::job {

/// The stored state of a join, or of records that wait, as a vector of one. Throws `Error` if it is damaged.
row::VectorPtr show_held(const Description& description, std::string_view state, detail::Pages& pages);

}  // namespace keyline::job
