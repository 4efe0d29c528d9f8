#include "state/rocks_options.hpp"

#include <rocksdb/cache.h>
#include <rocksdb/env.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>

namespace keyline::state {
namespace {

/// RocksDB would otherwise keep a diary in the folder.
class Silence final : public rocksdb::Logger {
public:
    using Logger::Logv;
    void Logv(const char*, va_list) override {}
};

rocksdb::BlockBasedTableOptions table_options(std::size_t cache_bytes) {
    rocksdb::BlockBasedTableOptions table;
    table.format_version = 5;
    table.checksum = rocksdb::kXXH3;
    table.block_size = 2048;
    table.block_cache = rocksdb::NewLRUCache(cache_bytes, 2, false, 0.9);
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
    table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
    table.partition_filters = true;
    table.cache_index_and_filter_blocks = true;
    table.metadata_cache_options.unpartitioned_pinning = rocksdb::PinningTier::kAll;
    table.max_auto_readahead_size = 32 << 10;
    return table;
}

}  // namespace

rocksdb::Options rocks_options(const StoreOptions& wanted) {
    rocksdb::Options options;
    options.create_if_missing = wanted.snapshot.empty();
    options.info_log = std::make_shared<Silence>();
    options.info_log_level = rocksdb::HEADER_LEVEL;
    options.stats_dump_period_sec = 0;
    options.stats_persist_period_sec = 0;
    options.skip_stats_update_on_db_open = true;
    options.max_manifest_file_size = 1 << 20;  // Each snapshot copies it.
    options.max_open_files = 512;
    options.max_file_opening_threads = 2;
    options.use_direct_reads = wanted.direct_io;
    options.use_direct_io_for_flush_and_compaction = wanted.direct_io;
    options.compaction_readahead_size = wanted.direct_io ? 128 << 10 : 0;
    options.writable_file_max_buffer_size = 128 << 10;
    options.allow_fallocate = false;
    options.write_buffer_size = 64 << 10;  // Nothing is written to it.
    options.compression = rocksdb::kNoCompression;
    options.optimize_filters_for_hits = true;

    // It rewrites an entry a few times, where levelled compaction of so many small files rewrites it dozens of times.
    options.compaction_style = rocksdb::kCompactionStyleUniversal;
    options.compaction_options_universal.size_ratio = 50;
    options.compaction_options_universal.min_merge_width = 4;
    options.compaction_options_universal.max_size_amplification_percent = 1000;
    options.level0_file_num_compaction_trigger = 20;
    options.target_file_size_base = std::clamp<std::size_t>(2 * wanted.memory_bytes, 16 << 20, 256 << 20);
    options.max_background_jobs = 3;
    options.max_bgerror_resume_count = 0;

    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table_options(wanted.memory_bytes / 8 * 6)));
    return options;
}

rocksdb::Options with_whole_indexes(rocksdb::Options options) {
    auto table = *options.table_factory->GetOptions<rocksdb::BlockBasedTableOptions>();
    table.index_type = rocksdb::BlockBasedTableOptions::kBinarySearch;
    table.partition_filters = false;
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    return options;
}

}  // namespace keyline::state
