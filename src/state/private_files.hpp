#pragma once

#include <rocksdb/env.h>

namespace keyline::state {

/// The real file system, in which all that RocksDB makes is for its owner only, whatever the umask. RocksDB's own
/// switch for that holds for the whole process, and so for any database of the host's too.
std::unique_ptr<rocksdb::Env> make_private_files();

}  // namespace keyline::state
