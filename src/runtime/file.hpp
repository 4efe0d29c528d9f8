#pragma once

#include "runtime/file_system.hpp"
#include "runtime/shard.hpp"

#include <span>
#include <string_view>

namespace keyline::runtime {

/// An open file or stream. Failures are `Error`s that name it. Several shards may read one file at once.
class File {
public:
    File(FileSystem& files, const std::string& path, Access access);
    /// Standard input or output.
    File(FileSystem& files, Access access);
    /// Any descriptor that the process was started with.
    File(FileSystem& files, int inherited, std::string name);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File() { files_.close(descriptor_); }

    const std::string& name() const { return name_; }
    FileStatus status() const { return files_.status(descriptor_); }
    bool try_lock() { return files_.try_lock(descriptor_); }

    // Through the shard's reactor.
    /// Reads fewer bytes than there is room for only at the end of the file.
    Task<std::size_t> read(Shard& shard, std::span<char> room, std::uint64_t offset) const;
    /// Reads what has arrived, which is 0 bytes only at the end. Gives nothing if `give_up` is set while it waits.
    Task<std::optional<std::size_t>> read_stream(Shard& shard, std::span<char> room,
                                                 const std::atomic<bool>& give_up) const;
    Task<> write(Shard& shard, std::string_view bytes, std::int64_t offset) const;

    // These block, so they are for start-up and for work that a shard has handed off.
    std::string read_now(std::uint64_t offset, std::size_t most) const;
    void write_now(std::string_view bytes, std::uint64_t offset) const;
    void truncate(std::uint64_t size) const;
    void sync() const;
    void check_writes() const { checked(files_.check_writes(descriptor_), "write "); }
    void start_sync() const { files_.start_sync(descriptor_); }

private:
    Transfer transfer(Transfer::Kind kind, std::string_view bytes, std::int64_t offset, std::size_t done) const;
    std::size_t checked(std::int64_t result, const char* verb) const;

    FileSystem& files_;
    std::string name_;
    int descriptor_;
    mutable bool is_stream_begun_ = false;
};

}  // namespace keyline::runtime
