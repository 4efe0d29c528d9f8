#pragma once

#include <rocksdb/db.h>

#include <atomic>
#include <future>
#include <map>
#include <mutex>

namespace keyline::state {

/// Compacts a database in the background once most of it is known to be dead. RocksDB itself only counts sorted runs,
/// and would keep deleted state on disk until more was written. Any thread may call it.
class Garbage {
public:
    explicit Garbage(rocksdb::DB& db) : db_(db) {}
    Garbage(const Garbage&) = delete;
    Garbage& operator=(const Garbage&) = delete;
    ~Garbage() { is_cancelled_ = true; }

    void note_entries(std::size_t replaced, std::size_t deleted);
    /// A range stands in for any earlier one with the same start.
    void note_range(std::string_view from, std::string_view to);
    /// Before a snapshot: if anything has been deleted, looks again, and gives a compaction a moment to end.
    void settle();

private:
    void look();

    rocksdb::DB& db_;
    std::mutex mutex_;
    double dead_entries_ = 0;
    std::map<std::string, std::uint64_t> dead_bytes_;
    /// Looking takes time in proportion to the files, so it waits for this much garbage.
    double next_look_ = 0;
    bool has_deleted_ = false;
    std::atomic<bool> is_cancelled_ = false;
    std::shared_future<void> compaction_;
};

}  // namespace keyline::state
