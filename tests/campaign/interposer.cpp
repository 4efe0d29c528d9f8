// Preloaded into the runner, this stands between it and the C library, for the files below its current folder. It
// brings about the fault that FAULT names, and writes to the file `journal` when that fires and what each sync has made
// durable. interposer.py sets it up, and power_cut.py reads the journal.

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>

/// The C library's function of that name.
#define NEXT(function)                                                                               \
    [] {                                                                                             \
        static const auto next = reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function)); \
        return next;                                                                                 \
    }()

namespace {

std::string variable(const char* name) { return std::getenv(name); }

struct Plan {
    const std::string fault = variable("FAULT");
    /// The fault comes at the call of this kind that has this number.
    const std::string call = variable("FAULT_CALL");
    const long number = std::stol(variable("FAULT_NUMBER"));
    const std::string folder = variable("FAULT_FOLDER") + "/";
    const long journal = syscall(SYS_openat, AT_FDCWD, "journal", O_WRONLY | O_APPEND | O_CLOEXEC);
    std::atomic<long> calls = 0;
    std::atomic<std::uint64_t> draws = static_cast<std::uint64_t>(number);
    /// Held while names change or are listed, so that the journal has them in their true order.
    std::mutex names;
};

/// It is never destroyed, since calls go on while the process exits.
Plan& plan() {
    static Plan& made = *new Plan;
    return made;
}

void note(const std::string& line) { syscall(SYS_write, plan().journal, (line + "\n").c_str(), line.size() + 1); }

std::uint64_t scramble(std::uint64_t number) {
    number *= 0x9E3779B97F4A7C15;
    return (number ^ (number >> 29)) * 0x9E3779B97F4A7C15 >> 16;
}

bool is_ours(std::string_view path) { return !path.starts_with('/') || path.starts_with(plan().folder); }

bool is_ours(int descriptor) {
    char path[512];
    const ssize_t size = readlink(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), path, sizeof path);
    return size > 0 && std::string_view(path, static_cast<std::size_t>(size)).starts_with(plan().folder);
}

/// Counts the call, and says whether it is to fail, with the cause in `errno`. It may end the process instead.
bool fails(auto file, std::string_view call, bool needs_room = false) {
    if (!is_ours(file)) return false;
    const long count = call == plan().call ? ++plan().calls : 0;
    const bool is_full = plan().fault == "full" && needs_room && plan().calls >= plan().number;
    const bool is_due = count == plan().number && (plan().fault == "fail" || plan().fault == "kill");
    if (!is_full && !is_due) return false;
    note("fired");
    if (plan().fault == "kill") raise(SIGKILL);
    errno = is_full ? ENOSPC : EIO;
    return true;
}

std::size_t shortened(std::size_t size) {
    if (plan().fault != "short" || size < 2 || scramble(++plan().draws) % 2 == 0) return size;
    note("fired");
    return 1 + scramble(++plan().draws) % (size - 1);
}

std::size_t shortened(int descriptor, std::size_t size) {
    return descriptor != STDERR_FILENO && is_ours(descriptor) ? shortened(size) : size;
}

/// Each file gets another name, which keeps it for a power cut to bring back.
std::string listing(int descriptor) {
    const std::lock_guard lock(plan().names);
    std::string entries;
    DIR* folder = opendir(("/proc/self/fd/" + std::to_string(descriptor)).c_str());
    if (folder == nullptr) std::abort();
    while (const dirent* entry = readdir(folder)) {
        struct stat status{};
        if (entry->d_name[0] == '.' || fstatat(descriptor, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
        const std::string inode = std::to_string(status.st_ino);
        const bool is_folder = S_ISDIR(status.st_mode);
        if (!is_folder && linkat(descriptor, entry->d_name, AT_FDCWD, ("kept/" + inode).c_str(), 0) != 0 &&
            errno != EEXIST)
            continue;
        entries += std::string(" ") + entry->d_name + (is_folder ? "/folder/" : "/file/") + inode;
    }
    closedir(folder);
    return entries;
}

/// A sync promises only what was there when it began. The device is not asked, since a power cut is only played.
int sync_and_note(int descriptor) {
    // The runner also syncs the folders above its own, whose files a power cut must never get hold of.
    if (!is_ours(descriptor)) return 0;
    if (fails(descriptor, "sync")) return -1;
    struct stat status{};
    if (fstat(descriptor, &status) != 0) return -1;
    const std::string inode = std::to_string(status.st_ino);
    if (S_ISDIR(status.st_mode)) {
        note("listed " + inode + listing(descriptor));
    } else {
        const std::string self = "/proc/self/fd/" + std::to_string(descriptor);
        linkat(AT_FDCWD, self.c_str(), AT_FDCWD, ("kept/" + inode).c_str(), AT_SYMLINK_FOLLOW);
        note("synced " + inode + " " + std::to_string(status.st_size));
    }
    return 0;
}

}  // namespace

extern "C" {

int open(const char* path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fails(path, "open", (flags & O_CREAT) != 0) ? -1 : NEXT(open)(path, flags, mode);
}

int statx(int folder, const char* path, int flags, unsigned mask, struct statx* found) noexcept {
    return fails(path, "status") ? -1 : NEXT(statx)(folder, path, flags, mask, found);
}

ssize_t read(int file, void* data, size_t size) {
    return fails(file, "read") ? -1 : NEXT(read)(file, data, shortened(file, size));
}

ssize_t pread(int file, void* data, size_t size, off_t offset) {
    return fails(file, "read") ? -1 : NEXT(pread)(file, data, shortened(file, size), offset);
}

ssize_t write(int file, const void* data, size_t size) {
    return fails(file, "write", true) ? -1 : NEXT(write)(file, data, shortened(file, size));
}

ssize_t pwrite(int file, const void* data, size_t size, off_t offset) {
    return fails(file, "write", true) ? -1 : NEXT(pwrite)(file, data, shortened(file, size), offset);
}

ssize_t recv(int socket, void* data, size_t size, int flags) {
    return NEXT(recv)(socket, data, shortened(size), flags);
}

ssize_t send(int socket, const void* data, size_t size, int flags) {
    return NEXT(send)(socket, data, shortened(size), flags);
}

int fsync(int file) { return sync_and_note(file); }
int fdatasync(int file) { return sync_and_note(file); }

int ftruncate(int file, off_t size) noexcept {
    if (fails(file, "truncate")) return -1;
    struct stat status{};
    if (fstat(file, &status) == 0) note("cut " + std::to_string(status.st_ino) + " " + std::to_string(size));
    return NEXT(ftruncate)(file, size);
}

int rename(const char* from, const char* to) noexcept {
    const std::lock_guard lock(plan().names);
    return fails(from, "rename") ? -1 : NEXT(rename)(from, to);
}

int link(const char* from, const char* to) noexcept { return fails(to, "link", true) ? -1 : NEXT(link)(from, to); }
int unlink(const char* path) noexcept { return fails(path, "remove") ? -1 : NEXT(unlink)(path); }

int unlinkat(int folder, const char* path, int flags) noexcept {
    return fails(path, "remove") ? -1 : NEXT(unlinkat)(folder, path, flags);
}

int mkdir(const char* path, mode_t mode) noexcept {
    const std::lock_guard lock(plan().names);
    if (fails(path, "mkdir", true) || NEXT(mkdir)(path, mode) != 0) return -1;
    struct stat status{};
    if (stat(path, &status) == 0) note("made " + std::to_string(status.st_ino));
    return 0;
}

[[gnu::alias("open")]] int open64(const char*, int, ...);
[[gnu::alias("pread")]] ssize_t pread64(int, void*, size_t, off_t);
[[gnu::alias("pwrite")]] ssize_t pwrite64(int, const void*, size_t, off_t);
[[gnu::alias("ftruncate")]] int ftruncate64(int, off_t) noexcept;
}

/// This is the engine's only wall clock. It jumps after every so many readings, by anything up to a year either way.
std::chrono::system_clock::time_point std::chrono::system_clock::now() noexcept {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    const time_point truth(seconds(now.tv_sec) + nanoseconds(now.tv_nsec));
    if (plan().fault == "ahead") return truth + years(2);
    if (plan().fault != "jump") return truth;
    const long readings = ++plan().calls;
    if (readings < plan().number) return truth;
    if (readings % plan().number == 0) note("fired");
    const std::uint64_t draw = scramble(plan().draws + static_cast<std::uint64_t>(readings / plan().number));
    const seconds size(std::int64_t{1} << (draw / 2 % 26));
    return draw % 2 == 0 ? truth + size : truth - size;
}
