#pragma once

#include "base/names.hpp"

#include <functional>

namespace keyline::state {

/// The numbers below `count` in the order of their byte strings; equal strings keep their order. What `bytes_of`
/// returns need only last until its next call. It takes 20 bytes a string.
Array<std::uint32_t> sort_bytes(std::size_t count, const std::function<std::string_view(std::size_t)>& bytes_of);

}  // namespace keyline::state
