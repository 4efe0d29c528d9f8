#include "state/nameless_files.hpp"

#include <fcntl.h>
#include <rocksdb/file_system.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <system_error>

namespace keyline::state {
namespace {

using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

class UnsyncedFile final : public rocksdb::FSWritableFileOwnerWrapper {
public:
    using FSWritableFileOwnerWrapper::FSWritableFileOwnerWrapper;
    IOStatus Sync(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
    IOStatus Fsync(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
};

class UnsyncedFolder final : public rocksdb::FSDirectory {
public:
    IOStatus Fsync(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
    IOStatus Close(const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }
};

/// Holds a descriptor for each name, and lets the real file system open the file through that.
class NamelessFiles final : public rocksdb::FileSystemWrapper {
public:
    explicit NamelessFiles(std::string folder) : FileSystemWrapper(Default()), folder_(std::move(folder)) {}

    const char* Name() const override { return "NamelessFiles"; }

    IOStatus NewWritableFile(const std::string& path, const FileOptions& options,
                             std::unique_ptr<rocksdb::FSWritableFile>* result, IODebugContext* debug) override {
        std::string pattern = folder_ + "/keyline-XXXXXX";
        const int descriptor = mkostemp(pattern.data(), O_CLOEXEC);
        if (descriptor < 0) return IOStatus::IOError(std::generic_category().message(errno));
        unlink(pattern.c_str());
        put(path, Held(new int(descriptor), [](const int* held) {
                close(*held);
                delete held;
            }));
        IOStatus status =
            through(path, [&](const auto& real) { return target()->NewWritableFile(real, options, result, debug); });
        if (status.ok()) *result = std::make_unique<UnsyncedFile>(std::move(*result));
        return status;
    }
    IOStatus ReopenWritableFile(const std::string&, const FileOptions&, std::unique_ptr<rocksdb::FSWritableFile>*,
                                IODebugContext*) override {
        return IOStatus::NotSupported();  // RocksDB would only sync it.
    }
    /// Only later releases of RocksDB have it, and theirs would make a file of that name.
    // NOLINTNEXTLINE(modernize-use-override, readability-identifier-naming)
    IOStatus SyncFile(const std::string&, const FileOptions&, const IOOptions&, bool, IODebugContext*) {
        return IOStatus::OK();
    }
    IOStatus NewSequentialFile(const std::string& path, const FileOptions& options,
                               std::unique_ptr<rocksdb::FSSequentialFile>* result, IODebugContext* debug) override {
        return through(path,
                       [&](const auto& real) { return target()->NewSequentialFile(real, options, result, debug); });
    }
    IOStatus NewRandomAccessFile(const std::string& path, const FileOptions& options,
                                 std::unique_ptr<rocksdb::FSRandomAccessFile>* result, IODebugContext* debug) override {
        return through(path,
                       [&](const auto& real) { return target()->NewRandomAccessFile(real, options, result, debug); });
    }
    IOStatus GetFileSize(const std::string& path, const IOOptions& options, std::uint64_t* size,
                         IODebugContext* debug) override {
        return through(path, [&](const auto& real) { return target()->GetFileSize(real, options, size, debug); });
    }
    IOStatus FileExists(const std::string& path, const IOOptions&, IODebugContext*) override {
        return find(path) ? IOStatus::OK() : IOStatus::NotFound();
    }

    IOStatus LinkFile(const std::string& from, const std::string& to, const IOOptions&, IODebugContext*) override {
        return through(from, [&](const auto&) { return put(to, find(from)); });
    }
    IOStatus RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                        IODebugContext* debug) override {
        const IOStatus status = LinkFile(from, to, options, debug);
        return status.ok() ? DeleteFile(from, options, debug) : status;
    }
    IOStatus DeleteFile(const std::string& path, const IOOptions&, IODebugContext*) override {
        return through(path, [&](const auto&) { return put(path, nullptr); });
    }
    IOStatus GetChildren(const std::string&, const IOOptions&, std::vector<std::string>* names,
                         IODebugContext*) override {
        const std::lock_guard lock(mutex_);
        names->clear();
        for (const auto& [name, held] : files_) names->push_back(name);
        return IOStatus::OK();
    }
    IOStatus GetChildrenFileAttributes(const std::string& path, const IOOptions& options,
                                       std::vector<rocksdb::FileAttributes>* result, IODebugContext* debug) override {
        // NOLINTNEXTLINE(bugprone-parent-virtual-call): the base class asks this one for names and sizes.
        return FileSystem::GetChildrenFileAttributes(path, options, result, debug);
    }

    IOStatus NewDirectory(const std::string&, const IOOptions&, std::unique_ptr<rocksdb::FSDirectory>* result,
                          IODebugContext*) override {
        *result = std::make_unique<UnsyncedFolder>();
        return IOStatus::OK();
    }
    IOStatus LockFile(const std::string&, const IOOptions&, rocksdb::FileLock** lock, IODebugContext*) override {
        *lock = &lock_;
        return IOStatus::OK();
    }
    IOStatus UnlockFile(rocksdb::FileLock*, const IOOptions&, IODebugContext*) override { return IOStatus::OK(); }

private:
    using Held = std::shared_ptr<const int>;

    Held find(const std::filesystem::path& path) {
        const std::lock_guard lock(mutex_);
        const auto found = files_.find(path.filename());
        return found == files_.end() ? nullptr : found->second;
    }

    IOStatus put(const std::filesystem::path& path, Held held) {
        const std::lock_guard lock(mutex_);
        files_.erase(path.filename());
        if (held) files_.emplace(path.filename(), std::move(held));
        return IOStatus::OK();
    }

    template <class Call>
    IOStatus through(const std::string& path, Call call) {
        const Held held = find(path);
        return held ? call("/proc/self/fd/" + std::to_string(*held)) : IOStatus::PathNotFound(path);
    }

    std::string folder_;
    rocksdb::FileLock lock_;
    std::mutex mutex_;
    std::map<std::string, Held> files_;
};

}  // namespace

std::unique_ptr<rocksdb::Env> make_nameless_files(const std::string& folder) {
    return rocksdb::NewCompositeEnv(std::make_shared<NamelessFiles>(folder));
}

}  // namespace keyline::state
