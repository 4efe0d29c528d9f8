#pragma once

#include "state/store.hpp"

#include <rocksdb/options.h>

namespace keyline::state {

/// RocksDB as a cache's back end: written in large sorted files, read by key, and held to a budget. Indexes and filters
/// are in pieces that live in the block cache, so they stay within it however much is stored.
rocksdb::Options rocks_options(const StoreOptions& wanted);

/// The same for a file whose index and filter are whole, and stay in memory. That halves the cost of a read.
rocksdb::Options with_whole_indexes(rocksdb::Options options);

}  // namespace keyline::state
