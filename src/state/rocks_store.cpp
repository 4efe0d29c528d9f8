#include "runtime/descriptor.hpp"
#include "runtime/file.hpp"
#include "state/nameless_files.hpp"
#include "state/private_files.hpp"
#include "state/rocks_garbage.hpp"
#include "state/rocks_options.hpp"

#include <rocksdb/db.h>
#include <rocksdb/snapshot.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/utilities/checkpoint.h>
#include <rocksdb/version.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <thread>

namespace keyline::state {
namespace {

namespace fs = std::filesystem;

/// Ingestion is not held back when compaction falls behind, as other writes are, so it waits by itself beyond this.
constexpr int most_unmerged_files = 32;

/// RocksDB stores a length in 32 bits, and its writer of files does not check that.
constexpr std::size_t most_value_bytes = std::size_t{3} << 30;

rocksdb::Slice slice(std::string_view bytes) { return {bytes.data(), bytes.size()}; }
std::string_view view(const rocksdb::Slice& bytes) { return {bytes.data(), bytes.size()}; }

/// Whole indexes and filters are faster to search than partitioned ones, but stay in memory for as long as their files
/// live. A store that outlives its run may be opened with the least budget.
std::size_t room_for_whole_indexes(const StoreOptions& wanted) {
    constexpr std::size_t most_lasting = 4 << 20;
    if (!wanted.snapshot.empty()) return 0;
    return wanted.folder.empty() ? wanted.memory_bytes / 2 : std::min(wanted.memory_bytes / 2, most_lasting);
}

class RocksStore final : public Store {
public:
    explicit RocksStore(const StoreOptions& wanted)
        : folder_(wanted.read_only ? wanted.snapshot : wanted.folder),
          options_(rocks_options(wanted)),
          whole_index_bytes_(static_cast<std::int64_t>(room_for_whole_indexes(wanted))) {
        if (wanted.read_only) {
            options_.max_open_files = -1;  // Once they are open, the snapshot may go.
            open_database(true);
            return;
        }
        if (folder_.empty()) {
            folder_ = fs::temp_directory_path();
            environment_ = make_nameless_files(folder_);
            options_.max_open_files = -1;
        } else {
            is_ours_ = true;
            fs::remove_all(folder_);
            environment_ = make_private_files();
            fs::create_directories(folder_);
            std::error_code ignored;  // Some file systems have no modes.
            fs::permissions(folder_, fs::perms::owner_all, ignored);
            if (!wanted.snapshot.empty()) start_from(wanted.snapshot);
        }
        options_.env = environment_.get();
        open();
        garbage_.emplace(*db_);
    }
    RocksStore(const RocksStore&) = delete;
    RocksStore& operator=(const RocksStore&) = delete;

    ~RocksStore() override {
        garbage_.reset();
        db_.reset();
        std::error_code ignored;  // The next run removes what is left.
        if (is_ours_) fs::remove_all(folder_, ignored);
    }

    void get(std::span<const std::string_view> keys,
             const std::function<void(std::size_t, std::string_view)>& found) override {
        // Each value keeps its block in the cache, over its limit if need be, so few are asked for at once.
        constexpr std::size_t at_once = 64;
        for (std::size_t begin = 0; begin < keys.size(); begin += at_once) {
            const std::size_t count = std::min(at_once, keys.size() - begin);
            std::vector<rocksdb::Slice> slices(count);
            std::ranges::transform(keys.subspan(begin, count), slices.begin(), slice);
            std::vector<rocksdb::PinnableSlice> values(count);
            std::vector<rocksdb::Status> outcomes(count);
            db_->MultiGet({}, db_->DefaultColumnFamily(), count, slices.data(), values.data(), outcomes.data(), true);
            for (std::size_t i = 0; i < count; ++i) {
                if (outcomes[i].IsNotFound()) continue;
                check(outcomes[i], "read");
                found(begin + i, view(values[i]));
            }
        }
    }

    void scan(std::string_view from, std::string_view to,
              const std::function<bool(std::string_view, std::string_view)>& visit) override {
        rocksdb::ReadOptions reading;
#if ROCKSDB_MAJOR < 9
        // Until RocksDB 8.7, an iterator that minds deleted ranges may skip what it fails to read, and report nothing.
        reading.ignore_range_deletions = true;
#endif
        iterate(reading, from, to, visit);
    }

    void write(std::size_t count, const std::function<Entry(std::size_t)>& entry) override {
        std::size_t replaced = 0;
        std::size_t deleted = 0;
        ingest(count, [&](rocksdb::SstFileWriter& file) {
            for (std::size_t i = 0; i < count; ++i) {
                const auto [key, value, replaces] = entry(i);
                if (value && value->size() > most_value_bytes)
                    throw Error("the state of one key is over the limit of 3GiB; keep it in a kl::List or a kl::Map");
                check(value ? file.Put(slice(key), slice(*value)) : file.Delete(slice(key)), "write");
                deleted += value ? 0 : 1;
                replaced += value && replaces ? 1 : 0;
            }
        });
        garbage_->note_entries(replaced, deleted);
    }

    void discard(std::string_view from, std::string_view to) override {
        bool has_any = false;
        iterate({}, from, to, [&](std::string_view, std::string_view) { return !(has_any = true); });
        if (!has_any) return;
        ingest(1, [&](rocksdb::SstFileWriter& file) { check(file.DeleteRange(slice(from), slice(to)), "write"); });
        garbage_->note_range(from, to);
    }

    void snapshot(const std::string& folder) override {
        garbage_->settle();
        rocksdb::Checkpoint* made = nullptr;
        check(rocksdb::Checkpoint::Create(db_.get(), &made), "checkpoint");
        // A flush, even of nothing, first waits until there are few sorted runs, and no compaction need be coming.
        constexpr std::uint64_t never_flush = UINT64_MAX;
        check(std::unique_ptr<rocksdb::Checkpoint>(made)->CreateCheckpoint(folder, never_flush), "checkpoint");
    }

    std::uint64_t disk_bytes() override {
        std::uint64_t bytes = 0;
        db_->GetIntProperty(rocksdb::DB::Properties::kLiveSstFilesSize, &bytes);
        return bytes;
    }

private:
    void iterate(rocksdb::ReadOptions reading, std::string_view from, std::string_view to,
                 const std::function<bool(std::string_view, std::string_view)>& visit) const {
        const rocksdb::Slice end = slice(to);
        reading.iterate_upper_bound = &end;
        const std::unique_ptr<rocksdb::Iterator> entry(db_->NewIterator(reading));
        for (entry->Seek(slice(from)); entry->Valid() && visit(view(entry->key()), view(entry->value()));)
            entry->Next();
        check(entry->status(), "read");
    }

    void open_database(bool read_only) {
#if ROCKSDB_MAJOR >= 10
        std::unique_ptr<rocksdb::DB> db;
#else
        rocksdb::DB* db = nullptr;
#endif
        check(read_only ? rocksdb::DB::OpenForReadOnly(options_, folder_, &db)
                        : rocksdb::DB::Open(options_, folder_, &db),
              "open");
        db_ = std::unique_ptr<rocksdb::DB>(std::exchange(db, nullptr));
    }

    /// RocksDB reads all of a file's index, megabytes of it, when a lookup is the first to open the file, and every
    /// reader's allocator then keeps that much. It does not if all files are opened at the start.
    void open() {
        const int most_open = options_.max_open_files;
        const bool opens_all = restored_files_ != 0 && restored_files_ < most_open * 3 / 4;
        if (opens_all) options_.max_open_files = -1;
        open_database(false);
        if (opens_all) check(db_->SetDBOptions({{"max_open_files", std::to_string(most_open)}}), "open");
    }

    /// Table files never change, so they are shared with the snapshot.
    void start_from(const fs::path& snapshot) {
        for (const fs::directory_entry& file : fs::directory_iterator(snapshot)) {
            const fs::path copy = folder_ / file.path().filename();
            if (file.path().extension() == ".sst") {
                fs::create_hard_link(file, copy);
                ++restored_files_;
                continue;
            }
            // The standard library's copy calls a full disk an input/output error.
            const runtime::File original(runtime::real_file_system(), file.path(), runtime::Access::read);
            runtime::File(runtime::real_file_system(), copy, runtime::Access::write_private)
                .write_now(original.read_now(0, original.status().size), 0);
        }
    }

    /// Every write is a file. That is the faster way for all but a few entries, and RocksDB 7.8 puts its newest files
    /// in the wrong order if some come from the memtable and others are ingested.
    void ingest(std::size_t count, const std::function<void(rocksdb::SstFileWriter&)>& fill) {
        const std::string path = folder_ / ("incoming-" + std::to_string(++files_made_));
        const bool is_whole = whole_index_bytes_ > static_cast<std::int64_t>(2 * count);
        rocksdb::SstFileWriter file(rocksdb::EnvOptions(options_), is_whole ? with_whole_indexes(options_) : options_,
                                    nullptr, false);
        check(file.Open(path), "write");
        fill(file);
        check(file.Finish(), "write");
        if (is_whole) whole_index_bytes_ -= static_cast<std::int64_t>(count * 5 / 4 + file.FileSize() / 64);

        const std::lock_guard lock(ingesting_);
        while (is_behind()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
        // While there is a snapshot, the file gets the newest sequence number. Otherwise RocksDB 7.8 may give it that
        // of a level, which can be lower than those of the entries that it replaces.
        const rocksdb::ManagedSnapshot snapshot(db_.get());
        rocksdb::IngestExternalFileOptions how;
        how.move_files = true;
        how.write_global_seqno = false;
        check(db_->IngestExternalFile({path}, how), "write");
    }

    bool is_behind() const {
        std::string files;
        std::uint64_t running = 0;
        db_->GetProperty(rocksdb::DB::Properties::kNumFilesAtLevelPrefix + "0", &files);
        db_->GetIntProperty(rocksdb::DB::Properties::kNumRunningCompactions, &running);
        return running != 0 && std::stoi(files) > most_unmerged_files;
    }

    void check(const rocksdb::Status& status, const char* verb) const {
        if (!status.ok())
            throw Error("cannot " + std::string(verb) + " the state in " + folder_.string() + ": " + status.ToString());
    }

    fs::path folder_;
    rocksdb::Options options_;
    /// How much more memory the whole indexes and filters of new files may take.
    std::atomic<std::int64_t> whole_index_bytes_;
    std::mutex ingesting_;
    std::unique_ptr<rocksdb::Env> environment_;
    bool is_ours_ = false;
    int restored_files_ = 0;
    std::unique_ptr<rocksdb::DB> db_;
    std::optional<Garbage> garbage_;
    std::atomic<std::uint64_t> files_made_ = 0;
};

}  // namespace

std::unique_ptr<Store> open_rocks_store(const StoreOptions& options) {
    try {
        return std::make_unique<RocksStore>(options);
    } catch (const fs::filesystem_error& failure) {
        runtime::throw_system_error(options.folder.empty() ? "keep state in TMPDIR" : "prepare " + options.folder,
                                    failure.code().value());
    }
}

}  // namespace keyline::state
