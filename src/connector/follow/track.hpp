#pragma once

#include "connector/follow/cursor.hpp"
#include "runtime/file_watch.hpp"

namespace keyline::connector::follow {

/// An entry while the job runs.
struct Track : Entry {
    bool is_read() const { return kind != Kind::ignored; }
    /// Nothing is lost if its file goes. A file that is written over looks at first as if it had more.
    bool is_complete() const { return !is_read() || (at.is_finished && (is_broken || !has_more)); }
    /// Until a file has a fingerprint, no read can tell that it has been copied and truncated since the last look. So
    /// it is not read.
    bool is_unmarked() const { return is_read() && at.seen.length == 0; }
    /// It may have more, which a look has to find first.
    bool is_in_doubt() const { return is_read() && (is_broken || (has_more && is_suspect)); }
    bool is_ready() const { return has_more && !is_in_doubt() && !is_held; }
    void close() {
        cursor = nullptr;
        file = nullptr;
    }

    /// As of the last look. Its device is 0 until there has been one.
    runtime::FileStatus status;
    std::shared_ptr<const runtime::File> file;
    std::unique_ptr<Cursor> cursor;
    runtime::FileWatch::Id watch = runtime::FileWatch::none;

    /// Its file stays open while there is nothing to read.
    bool is_kept_open = false;
    /// Its file has been deleted or moved out of sight, and is read only because it is open.
    bool is_away = false;
    /// Its file has to be compared with what was read before any more is.
    bool is_suspect = true;
    /// Its file has been truncated or written over.
    bool is_broken = false;
    bool has_more = false;
    /// An earlier file of its origin cannot be read yet.
    bool is_held = false;
    /// While it is away: a copy of it, whose name tells its age.
    std::string copy;
    /// Until it has been reached: the size that its file had when the run started, or when files last moved.
    std::optional<std::uint64_t> goal;
};

using Tracks = std::vector<std::unique_ptr<Track>>;

/// Null if the path no longer names that file. Throws `Error` if it cannot be read.
std::shared_ptr<const runtime::File> open_if_same(runtime::FileSystem& files, const std::string& path,
                                                  const runtime::FileStatus& status);

}  // namespace keyline::connector::follow
