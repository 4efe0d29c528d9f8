#pragma once

#include "runtime/file_system.hpp"
#include "state/store.hpp"

namespace keyline::state {

/// A store in memory, for one thread. Its snapshots are files, and each call touches the disk, and so fails with it.
std::unique_ptr<Store> open_simulated_store(runtime::FileSystem& files, const StoreOptions& options);

}  // namespace keyline::state
