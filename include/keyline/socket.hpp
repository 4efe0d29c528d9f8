#pragma once

#include <keyline/task.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// Sockets on the shard's own reactor, for the tasks of `map_async` and of a coroutine source. Failures are `Error`s.
namespace keyline {

/// These end once the descriptor is ready, or has failed. It stays the caller's, and has to stay open until then.
Task<> readable(int descriptor);
Task<> writable(int descriptor);

/// A connected stream socket, which it closes. One task at a time may read it, and one write it.
class Socket {
public:
    /// Takes over a descriptor, blocking or not.
    explicit Socket(int descriptor) : descriptor_(descriptor) {}
    Socket(Socket&& other) noexcept
        : descriptor_(std::exchange(other.descriptor_, -1)), ahead_(std::move(other.ahead_)) {}
    Socket& operator=(Socket&& other) noexcept;
    ~Socket();

    int descriptor() const { return descriptor_; }

    /// Waits for some bytes, and says how many there are: 0 only at the end.
    Task<std::size_t> read(std::span<char> room);
    /// The next line without its `\n` or `\r\n`, or nothing at the end. Throws if it is longer than `most_bytes`.
    Task<std::optional<std::string>> read_line(std::size_t most_bytes = 1 << 20);
    /// Writes all of the bytes.
    Task<> write(std::string bytes);

private:
    /// What `read_line` has received and not yet given.
    struct Ahead {
        std::string bytes;
        std::size_t begin = 0;
    };

    Task<std::size_t> receive(std::span<char> room) const;

    int descriptor_;
    Ahead ahead_;
};

/// Connects by TCP, trying each address of the host in turn.
Task<Socket> connect(std::string host, std::uint16_t port);

}  // namespace keyline
