#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace keyline::runtime {

using Duration = std::chrono::microseconds;

/// One read or write, which may move fewer bytes than it asks for. It stays where it is until it is done.
struct Transfer {
    enum class Kind : std::uint8_t {
        read,
        write,
        // For sockets.
        receive,
        send,
        // These move nothing, and end once the descriptor is ready or has failed.
        readable,
        writable,
    };
    /// The offset of a transfer on a pipe, a socket or a terminal.
    static constexpr std::int64_t stream = -1;

    bool is_inward() const { return kind == Kind::read || kind == Kind::receive || kind == Kind::readable; }
    bool only_waits() const { return kind == Kind::readable || kind == Kind::writable; }
    /// For the reactor.
    void end(std::int64_t outcome) {
        result = outcome;
        done = true;
        if (ended != nullptr) ended->push_back(this);
    }

    Kind kind = Kind::read;
    int descriptor = -1;
    char* data = nullptr;
    std::size_t size = 0;
    std::int64_t offset = stream;
    /// For a coroutine that has many at once: the list that it is added to when it is done, and whose it is.
    std::vector<Transfer*>* ended = nullptr;
    void* owner = nullptr;

    bool done = false;
    std::int64_t result = 0;  // The bytes moved, or `-errno`.
    std::size_t slot = 0;     // The reactor's.
};

/// One shard's I/O and its way to sleep. Only `wake` may be called from another thread.
class Reactor {
public:
    virtual ~Reactor() = default;

    /// It starts by the next `poll`, in one system call with all the others.
    virtual void submit(Transfer& transfer) = 0;
    /// Marks the transfers that have ended, without blocking.
    virtual void poll() = 0;
    /// Blocks until a transfer ends, `wake` is called or the time is up. It may return sooner.
    virtual void sleep(std::optional<Duration> at_most) = 0;
    /// If transfers are under way: a descriptor that becomes readable when `poll` has something to do.
    virtual std::optional<int> descriptor_if_busy() { return std::nullopt; }
    /// Ends the present sleep, or else the next.
    virtual void wake() noexcept = 0;
    /// Makes a transfer that is waiting end soon, with `-ECANCELED` unless it has moved some bytes by then.
    virtual void cancel(Transfer& transfer) noexcept = 0;
    /// When this returns, nothing will touch the memory of any transfer.
    virtual void cancel_all() noexcept = 0;
};

/// Null where io_uring is forbidden or too old.
std::unique_ptr<Reactor> make_uring_reactor();
std::unique_ptr<Reactor> make_epoll_reactor();

}  // namespace keyline::runtime
