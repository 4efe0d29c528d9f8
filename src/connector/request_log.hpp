#pragma once

#include "base/names.hpp"
#include "runtime/file.hpp"

#include <atomic>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace keyline::connector {

/// Numbered entries in a folder of segments. All that is appended during one sync is written as one block and synced by
/// the next, so only the last block can be torn. `docs/state-format.md` has the bytes. Any thread may call it.
class RequestLog {
public:
    /// Finds the entries from `first` on, and changes nothing. Segments of another `identity` are none of its own.
    /// Throws `Error` if any that was synced is damaged or gone.
    RequestLog(runtime::FileSystem& files, std::string folder, std::uint64_t identity, std::uint64_t first);

    // These come before the first `append`, in this order, and block.
    /// Cuts off a torn block, syncs what is left, and removes segments that are not needed.
    void mend();
    /// The entries of the next segment, or nothing after the last.
    std::optional<ByteRows> replay();

    /// Gives the entry's number. It only copies.
    std::uint64_t append(std::initializer_list<std::string_view> parts);
    /// The number of the next entry.
    std::uint64_t end() const { return end_; }
    /// The entries before this one survive a power cut.
    std::uint64_t synced() const { return synced_; }
    std::size_t unsynced_bytes() const { return unsynced_bytes_; }
    std::uint64_t syncs() const { return syncs_; }

    // These block.
    /// Syncs all that has been appended. Once it has thrown, it always does.
    void flush();
    /// Removes the segments that end before this entry. The one being written stays, unless nothing will follow.
    void release(std::uint64_t entry, bool is_last);

    /// A segment that has grown to this size is followed by a new one.
    std::size_t segment_bytes = 4 << 20;

private:
    struct Segment {
        std::uint64_t first = 0;
        std::uint64_t end = 0;
        std::uint64_t bytes = 0;  // Of its whole blocks.
    };

    std::string path_of(const Segment& segment) const;
    void find_segments(std::uint64_t first);
    void check(Segment& segment, bool is_last) const;
    void write_block(Array<char>& block, std::uint64_t end);

    runtime::FileSystem& files_;
    const std::string folder_;
    const std::uint64_t identity_;
    std::vector<std::string> stale_;
    std::uint64_t replayed_;

    std::mutex append_mutex_;
    Array<char> block_;
    std::atomic<std::uint64_t> end_;
    std::atomic<std::size_t> unsynced_bytes_ = 0;

    std::mutex file_mutex_;
    std::deque<Segment> segments_;
    std::optional<runtime::File> file_;  // Of the last segment, if this run writes it.
    bool has_folder_ = false;
    std::exception_ptr failure_;
    std::atomic<std::uint64_t> synced_;
    std::atomic<std::uint64_t> syncs_ = 0;
};

}  // namespace keyline::connector
