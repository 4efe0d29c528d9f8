#include "runtime/file.hpp"

#include "runtime/descriptor.hpp"

namespace keyline::runtime {

File::File(FileSystem& files, const std::string& path, Access access)
    : files_(files), name_(path), descriptor_(files.open(path, access)) {}

File::File(FileSystem& files, Access access)
    : File(files, access == Access::read ? STDIN_FILENO : STDOUT_FILENO,
           access == Access::read ? "standard input" : "standard output") {}

File::File(FileSystem& files, int inherited, std::string name)
    : files_(files), name_(std::move(name)), descriptor_(files.duplicate(inherited)) {}

Task<std::size_t> File::read(Shard& shard, std::span<char> room, std::uint64_t offset) const {
    std::size_t done = 0;
    for (std::size_t moved = 1; moved != 0 && done < room.size(); done += moved) {
        Transfer rest =
            transfer(Transfer::Kind::read, {room.data(), room.size()}, static_cast<std::int64_t>(offset), done);
        co_await shard.perform(rest);
        moved = checked(rest.result, "read ");
    }
    co_return done;
}

Task<std::optional<std::size_t>> File::read_stream(Shard& shard, std::span<char> room,
                                                   const std::atomic<bool>& give_up) const {
    // A named pipe that has not had a writer yet reads as if it had ended, but is not readable.
    if (!std::exchange(is_stream_begun_, true) && status().kind == FileStatus::Kind::stream) {
        Transfer readable{.kind = Transfer::Kind::readable, .descriptor = descriptor_};
        co_await shard.perform(readable, &give_up);
        if (give_up) co_return std::nullopt;
    }
    Transfer some = transfer(Transfer::Kind::read, {room.data(), room.size()}, Transfer::stream, 0);
    co_await shard.perform(some, &give_up);
    if (some.result == -ECANCELED && give_up) co_return std::nullopt;
    co_return checked(some.result, "read ");
}

Task<> File::write(Shard& shard, std::string_view bytes, std::int64_t offset) const {
    for (std::size_t done = 0; done < bytes.size();) {
        Transfer rest = transfer(Transfer::Kind::write, bytes, offset, done);
        co_await shard.perform(rest);
        done += checked(rest.result == 0 ? -EIO : rest.result, "write ");
    }
}

std::string File::read_now(std::uint64_t offset, std::size_t most) const {
    std::string bytes(most, '\0');
    std::size_t done = 0;
    for (std::size_t moved = 1; moved != 0 && done < most; done += moved) {
        const Transfer rest = transfer(Transfer::Kind::read, bytes, static_cast<std::int64_t>(offset), done);
        moved = checked(files_.transfer(rest), "read ");
    }
    bytes.resize(done);
    return bytes;
}

void File::write_now(std::string_view bytes, std::uint64_t offset) const {
    for (std::size_t done = 0; done < bytes.size();) {
        const Transfer rest = transfer(Transfer::Kind::write, bytes, static_cast<std::int64_t>(offset), done);
        const std::int64_t result = files_.transfer(rest);
        done += checked(result == 0 ? -EIO : result, "write ");
    }
}

void File::truncate(std::uint64_t size) const { checked(files_.truncate(descriptor_, size), "shorten "); }

void File::sync() const { checked(files_.sync(descriptor_), "sync "); }

Transfer File::transfer(Transfer::Kind kind, std::string_view bytes, std::int64_t offset, std::size_t done) const {
    return {.kind = kind,
            .descriptor = descriptor_,
            .data = const_cast<char*>(bytes.data()) + done,
            .size = bytes.size() - done,
            .offset = offset == Transfer::stream ? offset : offset + static_cast<std::int64_t>(done)};
}

std::size_t File::checked(std::int64_t result, const char* verb) const {
    if (result < 0) throw_system_error(verb + name_, static_cast<int>(-result));
    return static_cast<std::size_t>(result);
}

}  // namespace keyline::runtime
