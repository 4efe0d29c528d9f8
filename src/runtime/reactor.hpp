#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

namespace keyline::runtime {

using Duration = std::chrono::microseconds;

/// One read or write, which may move fewer bytes than it asks for. It stays where it is until it is done.
struct Transfer {
    enum class Kind : std::uint8_t { read, write };
    /// The offset of a transfer on a pipe or a terminal.
    static constexpr std::int64_t stream = -1;

    Kind kind = Kind::read;
    int descriptor = -1;
    char* data = nullptr;
    std::size_t size = 0;
    std::int64_t offset = stream;

    bool done = false;
    std::int64_t result = 0;  // The bytes moved, or `-errno`.
};

/// One shard's I/O and its way to sleep. Only `wake` may be called from another thread.
class Reactor {
public:
    virtual ~Reactor() = default;

    virtual void submit(Transfer& transfer) = 0;
    /// Marks the transfers that have ended, without blocking.
    virtual void poll() = 0;
    /// Blocks until a transfer ends, `wake` is called or the time is up. It may return sooner.
    virtual void sleep(std::optional<Duration> at_most) = 0;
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
