#pragma once

#include <keyline/task.hpp>

namespace keyline::runtime {

struct AnyAwaitables {};

/// The core's tasks may also await their shard's conditions.
template <class T = void>
using Task = keyline::Task<T, AnyAwaitables>;

}  // namespace keyline::runtime
