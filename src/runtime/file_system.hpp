#pragma once

#include "runtime/reactor.hpp"

#include <optional>
#include <string>
#include <vector>

namespace keyline::runtime {

struct FileStatus {
    enum class Kind : std::uint8_t { file, folder, stream };

    Kind kind = Kind::file;
    std::uint64_t size = 0;
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::uint32_t links = 1;
    // Nanoseconds from 1970, or 0 where the file system does not say.
    std::int64_t born = 0;
    std::int64_t modified = 0;
    std::int64_t changed = 0;  // Also by a rename.

    /// A new file may get the inode of one that has been deleted.
    bool is_same_file(const FileStatus& other) const {
        return device == other.device && inode == other.inode && born == other.born;
    }
};

enum class Access : std::uint8_t {
    read,
    write,          // Creates the file if need be, and keeps what it holds. It may be read as well.
    write_private,  // The same, but a new file is for its owner only.
};

/// The operating system's files, or a simulated disk. Calls block. Any thread may make them. A failure is an `Error`
/// that names the path and the cause.
class FileSystem {
public:
    virtual ~FileSystem() = default;

    virtual int open(const std::string& path, Access access) = 0;
    /// Another descriptor for one that the process was started with, such as standard input.
    virtual int duplicate(int inherited) = 0;
    virtual void close(int descriptor) noexcept = 0;

    // These give what they moved, or 0, or else `-errno`.
    virtual std::int64_t transfer(const Transfer& transfer) = 0;
    virtual std::int64_t truncate(int descriptor, std::uint64_t size) = 0;
    virtual std::int64_t sync(int descriptor) = 0;
    /// Fails as closing would. NFS and others tell of a failed write only then, or at a sync.
    virtual std::int64_t check_writes(int /*descriptor*/) { return 0; }
    /// Starts to write the file's changes out, so that a later sync has less to wait for. It promises nothing.
    virtual void start_sync(int /*descriptor*/) noexcept {}

    virtual FileStatus status(int descriptor) = 0;
    /// False if another descriptor holds the lock. Closing gives it up.
    virtual bool try_lock(int descriptor) = 0;

    /// Nothing if there is no such file.
    virtual std::optional<FileStatus> status(const std::string& path) = 0;
    /// The paths that match a shell pattern, in any order.
    virtual std::vector<std::string> match(const std::string& pattern) = 0;
    /// The names in a folder, in any order.
    virtual std::vector<std::string> list(const std::string& folder) = 0;
    /// Makes its parents too. It is for its owner only.
    virtual void make_folder(const std::string& path) = 0;
    virtual void rename(const std::string& from, const std::string& to) = 0;
    /// Removes a file, or a folder with all in it, if it is there.
    virtual void remove(const std::string& path) = 0;
    /// Makes the folder's names survive a power cut.
    virtual void sync_folder(const std::string& path) = 0;
};

FileSystem& real_file_system();

/// The folder that holds `path`.
std::string folder_of(const std::string& path);

}  // namespace keyline::runtime
