#include "state/private_files.hpp"

#include <fcntl.h>
#include <rocksdb/file_system.h>
#include <sys/stat.h>
#include <unistd.h>

namespace keyline::state {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

/// Makes each name first. The real file system then finds it there and keeps its mode, or else reports the failure.
class PrivateFiles final : public rocksdb::FileSystemWrapper {
public:
    PrivateFiles() : FileSystemWrapper(Default()) {}

    const char* Name() const override { return "PrivateFiles"; }

    IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                             std::unique_ptr<rocksdb::FSWritableFile>* result, IODebugContext* debug) override {
        make_file(path);
        return target()->NewWritableFile(path, options, result, debug);
    }

    IOStatus LockFile(const std::string& path, const IOOptions& options, rocksdb::FileLock** lock,
                      IODebugContext* debug) override {
        make_file(path);
        return target()->LockFile(path, options, lock, debug);
    }

    IOStatus CreateDir(const std::string& path, const IOOptions& options, IODebugContext* debug) override {
        return mkdir(path.c_str(), S_IRWXU) == 0 ? IOStatus::OK() : target()->CreateDir(path, options, debug);
    }

    IOStatus CreateDirIfMissing(const std::string& path, const IOOptions& options, IODebugContext* debug) override {
        mkdir(path.c_str(), S_IRWXU);
        return target()->CreateDirIfMissing(path, options, debug);
    }

private:
    static void make_file(const std::string& path) {
        const int made = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (made >= 0) close(made);
    }
};

}  // namespace

std::unique_ptr<rocksdb::Env> make_private_files() {
    return rocksdb::NewCompositeEnv(std::make_shared<PrivateFiles>());
}

}  // namespace keyline::state
