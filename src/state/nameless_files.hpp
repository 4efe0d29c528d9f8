#pragma once

#include <rocksdb/env.h>

#include <memory>
#include <string>

namespace keyline::state {

/// An environment for RocksDB in which files are on the disk of `folder`, but have names only in memory. Nobody else
/// can open them, and the system frees them however the process ends. They are never synced.
std::unique_ptr<rocksdb::Env> make_nameless_files(const std::string& folder);

}  // namespace keyline::state
