#include "runtime/descriptor.hpp"
#include "state/nameless_files.hpp"
#include "state/store.hpp"

#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>

#include <atomic>
#include <filesystem>

namespace keyline::state {
namespace {

namespace fs = std::filesystem;

/// Fewer entries go through the memtable, since a file of their own would cost more than they do.
constexpr std::size_t least_ingested = 2048;

rocksdb::Slice slice(std::string_view bytes) { return {bytes.data(), bytes.size()}; }
std::string_view view(const rocksdb::Slice& bytes) { return {bytes.data(), bytes.size()}; }

/// RocksDB would otherwise keep a diary in the folder.
class Silence final : public rocksdb::Logger {
public:
    using Logger::Logv;
    void Logv(const char*, va_list) override {}
};

rocksdb::Options tuned(const StoreOptions& wanted) {
    rocksdb::Options options;
    options.create_if_missing = true;
    options.info_log = std::make_shared<Silence>();
    options.info_log_level = rocksdb::HEADER_LEVEL;
    options.stats_dump_period_sec = 0;
    options.stats_persist_period_sec = 0;
    options.avoid_flush_during_shutdown = true;
    options.skip_stats_update_on_db_open = true;
    options.max_manifest_file_size = 1 << 20;  // Each snapshot copies it.
    options.max_open_files = 512;
    options.use_direct_reads = wanted.direct_io;
    options.use_direct_io_for_flush_and_compaction = wanted.direct_io;
    options.compaction_readahead_size = 256 << 10;
    options.writable_file_max_buffer_size = 256 << 10;
    options.allow_fallocate = false;

    options.write_buffer_size = std::min<std::size_t>(wanted.memory_bytes / 8, 64 << 20);
    options.compression = rocksdb::kNoCompression;
    options.compaction_style = rocksdb::kCompactionStyleUniversal;
    options.compaction_options_universal.max_size_amplification_percent = 200;
    options.level0_file_num_compaction_trigger = 8;
    options.level0_slowdown_writes_trigger = 64;
    options.level0_stop_writes_trigger = 128;
    options.num_levels = 16;
    options.max_background_jobs = 3;

    rocksdb::BlockBasedTableOptions table;
    table.format_version = 5;
    table.checksum = rocksdb::kXXH3;
    table.block_size = 2048;
    table.block_cache = rocksdb::NewLRUCache(wanted.memory_bytes / 8 * 6, 4);
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
    // In pieces that live in the cache, indexes and filters stay within the budget however much is stored.
    table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
    table.partition_filters = true;
    table.cache_index_and_filter_blocks = true;
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    return options;
}

class RocksStore final : public Store {
public:
    explicit RocksStore(const StoreOptions& wanted)
        : folder_(wanted.read_only ? wanted.snapshot : wanted.folder), options_(tuned(wanted)) {
        writing_.disableWAL = true;
        if (wanted.read_only) {
            options_.max_open_files = -1;  // Once they are open, the snapshot may go.
            check(rocksdb::DB::OpenForReadOnly(options_, folder_, &db_), "open");
            return;
        }
        if (folder_.empty()) {
            folder_ = fs::temp_directory_path();
            environment_ = make_nameless_files(folder_);
            options_.env = environment_.get();
            options_.max_open_files = -1;
        } else {
            is_ours_ = true;
            fs::remove_all(folder_);
            fs::create_directories(folder_);
            if (!wanted.snapshot.empty()) start_from(wanted.snapshot);
        }
        check(rocksdb::DB::Open(options_, folder_, &db_), "open");
    }
    RocksStore(const RocksStore&) = delete;
    RocksStore& operator=(const RocksStore&) = delete;

    ~RocksStore() override {
        delete db_;
        std::error_code ignored;  // The next run removes what is left.
        if (is_ours_) fs::remove_all(folder_, ignored);
    }

    void get(std::span<const std::string_view> keys,
             const std::function<void(std::size_t, std::string_view)>& found) override {
        std::vector<rocksdb::Slice> slices(keys.size());
        std::ranges::transform(keys, slices.begin(), slice);
        std::vector<rocksdb::PinnableSlice> values(keys.size());
        std::vector<rocksdb::Status> outcomes(keys.size());
        db_->MultiGet({}, db_->DefaultColumnFamily(), keys.size(), slices.data(), values.data(), outcomes.data(), true);
        for (std::size_t i = 0; i < keys.size(); ++i) {
            if (outcomes[i].IsNotFound()) continue;
            check(outcomes[i], "read");
            found(i, view(values[i]));
        }
    }

    void scan(std::string_view from, std::string_view to,
              const std::function<bool(std::string_view, std::string_view)>& visit) override {
        const rocksdb::Slice end = slice(to);
        rocksdb::ReadOptions reading;
        reading.iterate_upper_bound = &end;
        const std::unique_ptr<rocksdb::Iterator> entry(db_->NewIterator(reading));
        for (entry->Seek(slice(from)); entry->Valid() && visit(view(entry->key()), view(entry->value()));)
            entry->Next();
        check(entry->status(), "read");
    }

    void write(std::size_t count, const std::function<Entry(std::size_t)>& entry) override {
        if (count < least_ingested) {
            rocksdb::WriteBatch batch;
            put_all(batch, count, entry);
            return check(db_->Write(writing_, &batch), "write");
        }
        const std::string path = folder_ / ("incoming-" + std::to_string(++files_made_));
        rocksdb::SstFileWriter file(rocksdb::EnvOptions(options_), options_, nullptr, false);
        check(file.Open(path), "write");
        put_all(file, count, entry);
        check(file.Finish(), "write");
        rocksdb::IngestExternalFileOptions ingesting;
        ingesting.move_files = true;
        ingesting.write_global_seqno = false;
        ingesting.snapshot_consistency = false;
        check(db_->IngestExternalFile({path}, ingesting), "write");
    }

    void discard(std::string_view from, std::string_view to) override {
        check(db_->DeleteRange(writing_, db_->DefaultColumnFamily(), slice(from), slice(to)), "write");
    }

    void snapshot(const std::string& folder) override {
        rocksdb::Checkpoint* made = nullptr;
        check(rocksdb::Checkpoint::Create(db_, &made), "checkpoint");
        check(std::unique_ptr<rocksdb::Checkpoint>(made)->CreateCheckpoint(folder), "checkpoint");
    }

private:
    /// Table files never change, so they are shared with the snapshot.
    void start_from(const fs::path& snapshot) {
        for (const fs::directory_entry& file : fs::directory_iterator(snapshot)) {
            const bool shared = file.path().extension() == ".sst";
            fs::copy(file, folder_ / file.path().filename(),
                     shared ? fs::copy_options::create_hard_links : fs::copy_options::none);
        }
    }

    template <class Target>
    void put_all(Target& target, std::size_t count, const std::function<Entry(std::size_t)>& entry) {
        for (std::size_t i = 0; i < count; ++i) {
            const auto [key, value] = entry(i);
            check(value ? target.Put(slice(key), slice(*value)) : target.Delete(slice(key)), "write");
        }
    }

    void check(const rocksdb::Status& status, const char* verb) const {
        if (!status.ok())
            throw Error("cannot " + std::string(verb) + " the state in " + folder_.string() + ": " + status.ToString());
    }

    fs::path folder_;
    rocksdb::Options options_;
    rocksdb::WriteOptions writing_;
    std::unique_ptr<rocksdb::Env> environment_;
    bool is_ours_ = false;
    rocksdb::DB* db_ = nullptr;
    std::atomic<std::uint64_t> files_made_ = 0;
};

}  // namespace

std::unique_ptr<Store> open_rocks_store(const StoreOptions& options) {
    try {
        return std::make_unique<RocksStore>(options);
    } catch (const fs::filesystem_error& failure) {
        runtime::throw_system_error("prepare " + options.folder, failure.code().value());
    }
}

}  // namespace keyline::state
