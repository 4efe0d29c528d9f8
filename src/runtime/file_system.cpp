#include "runtime/file_system.hpp"

#include "runtime/descriptor.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <filesystem>

namespace keyline::runtime {
namespace {

namespace fs = std::filesystem;

std::int64_t nanoseconds_of(const statx_timestamp& time) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
}

/// Nothing if it fails, with the cause in `errno`.
std::optional<FileStatus> status_at(int descriptor, const char* path, int flags) {
    struct statx found{};
    if (statx(descriptor, path, flags, STATX_BASIC_STATS | STATX_BTIME, &found) != 0) return std::nullopt;
    using Kind = FileStatus::Kind;
    const Kind kind = S_ISREG(found.stx_mode) ? Kind::file : S_ISDIR(found.stx_mode) ? Kind::folder : Kind::stream;
    return FileStatus{.kind = kind,
                      .size = found.stx_size,
                      .device = makedev(found.stx_dev_major, found.stx_dev_minor),
                      .inode = found.stx_ino,
                      .links = found.stx_nlink,
                      .born = (found.stx_mask & STATX_BTIME) != 0 ? nanoseconds_of(found.stx_btime) : 0,
                      .modified = nanoseconds_of(found.stx_mtime),
                      .changed = nanoseconds_of(found.stx_ctime)};
}

std::int64_t or_errno(std::int64_t result) { return result < 0 ? -errno : result; }

class RealFileSystem final : public FileSystem {
public:
    int open(const std::string& path, Access access) override {
        const std::optional<FileStatus> found = status_at(AT_FDCWD, path.c_str(), 0);
        int flags = access == Access::read ? O_RDONLY : O_RDWR | O_CREAT;
        // Nothing could interrupt the wait for a pipe's writer here. And a pipe that is open for reading too would
        // never tell us that its reader has gone.
        if (found && found->kind == FileStatus::Kind::stream)
            flags = access == Access::read ? O_RDONLY | O_NONBLOCK : O_WRONLY;
        const int descriptor = TEMP_FAILURE_RETRY(
            ::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, access == Access::write ? 0666 : 0600));
        if (descriptor < 0) throw_system_error((access == Access::read ? "read " : "write ") + path);
        // This fails only where the file is another user's, who has then chosen its mode.
        if (access == Access::write_private && found && found->kind == FileStatus::Kind::file) fchmod(descriptor, 0600);
        return descriptor;
    }

    int duplicate(int inherited) override {
        const int descriptor = fcntl(inherited, F_DUPFD_CLOEXEC, 3);
        if (descriptor < 0) throw_system_error(inherited == 0 ? "read standard input" : "write standard output");
        return descriptor;
    }

    void close(int descriptor) noexcept override { ::close(descriptor); }

    std::int64_t transfer(const Transfer& transfer) override {
        const bool reads = transfer.kind == Transfer::Kind::read;
        const int descriptor = transfer.descriptor;
        ssize_t moved = 0;
        do {
            if (transfer.offset == Transfer::stream) {
                moved = reads ? read(descriptor, transfer.data, transfer.size)
                              : write(descriptor, transfer.data, transfer.size);
            } else {
                moved = reads ? pread(descriptor, transfer.data, transfer.size, transfer.offset)
                              : pwrite(descriptor, transfer.data, transfer.size, transfer.offset);
            }
        } while (moved < 0 && errno == EINTR);
        return or_errno(moved);
    }

    std::int64_t truncate(int descriptor, std::uint64_t size) override {
        return or_errno(ftruncate(descriptor, static_cast<off_t>(size)));
    }

    std::int64_t sync(int descriptor) override { return or_errno(fdatasync(descriptor)); }

    std::int64_t check_writes(int descriptor) override {
        const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
        return or_errno(copy < 0 ? copy : ::close(copy));
    }

    void start_sync(int descriptor) noexcept override { sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE); }

    FileStatus status(int descriptor) override {
        const std::optional<FileStatus> found = status_at(descriptor, "", AT_EMPTY_PATH);
        if (!found) throw_system_error("inspect an open file");
        return *found;
    }

    bool try_lock(int descriptor) override {
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) return true;
        if (errno != EWOULDBLOCK) throw_system_error("lock a file");
        return false;
    }

    std::optional<FileStatus> status(const std::string& path) override {
        if (const std::optional<FileStatus> found = status_at(AT_FDCWD, path.c_str(), 0)) return found;
        if (errno != ENOENT && errno != ENOTDIR) throw_system_error("inspect " + path);
        return std::nullopt;
    }

    std::vector<std::string> match(const std::string& pattern) override {
        glob_t found{};
        const auto unreadable = [](const char*, int code) { return code == ENOENT || code == ENOTDIR ? 0 : 1; };
        const int outcome = glob(pattern.c_str(), GLOB_NOSORT | GLOB_BRACE, unreadable, &found);
        const int code = errno;
        std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
        globfree(&found);
        if (outcome != 0 && outcome != GLOB_NOMATCH) throw_system_error("list " + pattern, code);
        return paths;
    }

    std::vector<std::string> list(const std::string& folder) override {
        std::error_code failure;
        std::vector<std::string> names;
        for (fs::directory_iterator entry(folder, failure), end; entry != end; entry.increment(failure)) {
            names.push_back(entry->path().filename());
        }
        if (failure) throw_system_error("list " + folder, failure.value());
        return names;
    }

    void make_folder(const std::string& path) override {
        std::error_code failure;
        fs::create_directories(path, failure);
        if (failure) throw_system_error("make the folder " + path, failure.value());
        chmod(path.c_str(), 0700);  // A volume may be another user's. What is put in it is private all the same.
        // A run that was killed may have made any of the folders above, as far as those are ours to write.
        for (fs::path above = fs::absolute(path); above.has_relative_path();) {
            above = above.parent_path();
            if (access(above.c_str(), R_OK | W_OK) != 0) break;
            sync_folder(above);
        }
    }

    void rename(const std::string& from, const std::string& to) override {
        if (::rename(from.c_str(), to.c_str()) != 0) throw_system_error("rename " + from + " to " + to);
    }

    void remove(const std::string& path) override {
        std::error_code failure;
        fs::remove_all(path, failure);
        if (failure) throw_system_error("remove " + path, failure.value());
    }

    void sync_folder(const std::string& path) override {
        const std::string action = "sync the folder " + path;
        const Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), action.c_str());
        if (fsync(folder.get()) != 0) throw_system_error(action);
    }
};

}  // namespace

FileSystem& real_file_system() {
    static RealFileSystem files;
    return files;
}

std::string folder_of(const std::string& path) {
    const fs::path folder = fs::path(path).parent_path();
    return folder.empty() ? "." : folder.string();
}

}  // namespace keyline::runtime
