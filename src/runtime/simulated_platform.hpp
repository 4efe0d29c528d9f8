#pragma once

#include "runtime/platform.hpp"
#include "runtime/shard.hpp"
#include "runtime/simulated_disk.hpp"

#include <deque>
#include <set>

namespace keyline::runtime {

/// A world on one thread, in which a seed decides all that timing would: which shard and coroutine runs, and when
/// transfers and handed-off work end. Shards sleep as real ones do, so a lost wake-up is a deadlock.
class SimulatedPlatform final : public Platform {
public:
    SimulatedPlatform(SimulatedDisk& disk, std::mt19937_64& random) : disk_(disk), random_(random) {}

    FileSystem& files() override { return disk_; }
    std::unique_ptr<Reactor> make_reactor() override;
    bool is_simulated() const override { return true; }
    Micros wall_clock() override { return held_wall_clock.value_or(start_of_day + now_.count()); }
    Duration steady_clock() override;
    Duration task_clock() override { return held_wall_clock ? Duration(*held_wall_clock) : now_; }
    std::optional<Duration> set_alarm(Duration due) override;
    void offload(std::function<void()> work, Work) override { offloads_.push_back(std::move(work)); }
    void end_offloads() noexcept override { offloads_.clear(); }

    /// Lets one thing happen. False if nothing ever can again. Throws what a shard throws.
    bool step(const Shards& shards);
    /// Whether nothing can happen until time passes.
    bool is_still() const;

    /// Holds up a shard for this long, as if its thread had been paused. The two numbers after the shards' are the disk
    /// and the helper threads.
    void stall(std::size_t actor, Duration time) { stall_ = {actor, now_ + time}; }
    /// How many stalls have kept their actor from something that it could have done.
    std::uint64_t felt_stalls() const { return felt_stalls_; }

    Micros start_of_day = Micros{1'800'000'000} * 1'000'000;
    std::optional<Micros> held_wall_clock;
    /// The times of that clock at which whoever moves it has to notify the shards.
    std::set<Micros> alarms;
    /// While this is set no write ends, as behind a reader that has stopped.
    bool stalls_writes = false;
    /// How long each call of the disk takes.
    Duration disk_latency{};

private:
    class ShardReactor;
    struct Pending {
        Transfer* transfer;
        std::size_t shard;
    };

    struct Stall {
        std::size_t actor = 0;
        Duration until{};
        bool was_felt = false;
    };

    bool is_held_up(std::size_t actor);
    void step_shard(Shard& shard);
    void complete(std::size_t index);
    bool wake_sleepers(const Shards& shards);

    SimulatedDisk& disk_;
    std::mt19937_64& random_;
    Duration now_{};
    std::uint64_t timed_calls_ = disk_.calls();
    std::deque<std::atomic<bool>> is_awake_;  // A callback of the host may wake a shard from any thread.
    /// Some shards, or the disk, are much slower than the rest for a while.
    std::vector<std::uint64_t> speeds_;
    Stall stall_;
    std::uint64_t felt_stalls_ = 0;
    std::vector<Pending> pending_;
    std::vector<std::function<void()>> offloads_;
};

}  // namespace keyline::runtime
