#pragma once

#include <keyline/detail/process.hpp>

#include <functional>
#include <memory>

namespace keyline::dataflow {

/// Lets logic that works on whole columns have a time to live.
std::unique_ptr<detail::Process> make_expiring(std::unique_ptr<detail::Logic> logic, bool sets_keys,
                                               const std::function<detail::ColumnPtr(const detail::Keys&)>& read_keys);

}  // namespace keyline::dataflow
