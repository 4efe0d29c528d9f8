#pragma once

#include "base/names.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace keyline::state {

/// An ordered map on disk, shared by all shards. Every call may block, any thread may make it, and a failure is an
/// `Error`. Nothing is durable but snapshots.
class Store {
public:
    struct Entry {
        std::string_view key;
        std::optional<std::string_view> value;  // Nothing deletes the key.
        bool replaces = false;                  // A hint that the key is there already.
    };

    virtual ~Store() = default;

    /// Calls `found` for each of the sorted keys that is there.
    virtual void get(std::span<const std::string_view> keys,
                     const std::function<void(std::size_t index, std::string_view value)>& found) = 0;
    /// Calls `visit` for the keys in `[from, to)`, in order, until it returns false.
    virtual void scan(std::string_view from, std::string_view to,
                      const std::function<bool(std::string_view key, std::string_view value)>& visit) = 0;
    /// Writes `entry(0)` to `entry(count - 1)`, which are sorted and have no key twice.
    virtual void write(std::size_t count, const std::function<Entry(std::size_t)>& entry) = 0;
    /// Gives up the keys in `[from, to)`, which must not be wanted again. A scan may come upon them for a while yet.
    virtual void discard(std::string_view from, std::string_view to) = 0;
    /// Makes a new folder that holds, durably, all that has been written.
    virtual void snapshot(const std::string& folder) = 0;
    /// The size of its files.
    virtual std::uint64_t disk_bytes() { return 0; }
};

struct StoreOptions {
    /// Where it works, for as long as it lives. If empty, it uses files that have no names, and so end with the
    /// process.
    std::string folder;
    /// The snapshot to start from, which it leaves as it is. May be empty.
    std::string snapshot;
    std::size_t memory_bytes = 0;
    bool direct_io = false;
    /// It only reads the snapshot, where that is, and needs no folder.
    bool read_only = false;
};

using OpenStore = std::function<std::unique_ptr<Store>(const StoreOptions&)>;

std::unique_ptr<Store> open_rocks_store(const StoreOptions& options);

}  // namespace keyline::state
