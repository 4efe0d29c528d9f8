#pragma once

#include "base/names.hpp"
#include "runtime/file_system.hpp"
#include "runtime/reactor.hpp"

#include <functional>

namespace keyline::runtime {

/// Work that needs much memory has few threads, and does not hold up the rest.
enum class Work : std::uint8_t { light, heavy };

/// All that a job takes from the world. Any thread may call it.
class Platform {
public:
    virtual ~Platform() = default;

    virtual FileSystem& files() = 0;
    virtual std::unique_ptr<Reactor> make_reactor() = 0;

    /// Its shards take turns on the caller's thread, and its reactors know no sockets.
    virtual bool is_simulated() const { return false; }

    /// The time of day, which may jump.
    virtual Micros wall_clock() = 0;
    /// The time since some fixed moment.
    virtual Duration steady_clock() = 0;

    /// The clock by which the host's tasks sleep.
    virtual Duration task_clock() { return steady_clock(); }
    /// The steady time to wait for, for a coroutine that waits until that clock gets to `due`. There is none if the
    /// shards will be notified then.
    virtual std::optional<Duration> set_alarm(Duration due) { return due; }

    /// Runs work that blocks, away from the shards. It must not throw.
    virtual void offload(std::function<void()> work, Work kind) = 0;
    /// When this returns, no such work is running or will run.
    virtual void end_offloads() noexcept = 0;
};

/// Real files, clocks and threads. Its reactors use io_uring, unless that is forbidden or the environment has
/// `KEYLINE_REACTOR=epoll`.
std::unique_ptr<Platform> make_real_platform(std::size_t heavy_threads = 2);

}  // namespace keyline::runtime
