#pragma once

#include "runtime/shard.hpp"

#include <deque>

namespace keyline::runtime {

/// The loops of the threads that step a job's shards, one for each.
///
/// A short step takes less time than a cache line needs to reach another core, and far less than waking one. So while
/// all steps are short, the shards are **gathered**: the first thread steps them all, and the others wait. As soon as
/// long steps take most of its time, each shard goes back to its own thread.
class Drivers {
public:
    /// They step until `ending` is set, which `end` does. An idle one spins for a while, and then sleeps.
    Drivers(const std::vector<Shard*>& shards, const std::atomic<bool>& ending, std::function<void()> end,
            Duration spin);

    /// The life of one thread. Throws what a coroutine throws. Destroy this only after all transfers are cancelled.
    void run(unsigned index);

private:
    enum class Hand : std::uint8_t { own, asked, lent };

    /// How much of a thread's recent time has gone to long steps.
    class Strain {
    public:
        /// True once that has been most of it, for long enough not to be an accident.
        bool add(Duration start, Duration length);
        Duration eased_at() const { return eased_at_; }

    private:
        Duration debt_{};
        Duration eased_at_{};
        unsigned streak_ = 0;
    };

    struct Seat {
        Shard& shard;
        /// While it is lent, this lets the first thread sleep until something ends in its reactor.
        Transfer watch{.kind = Transfer::Kind::readable, .done = true};
        alignas(64) std::atomic<Hand> hand = Hand::own;
        alignas(64) std::atomic<Duration> eased_at{};
    };

    void drive(Seat& own);
    bool step(Seat& seat, Seat& driver, Strain& strain, Duration& now);
    void reconsider(Duration now);
    void spread(Duration now);
    void lend(Seat& seat);
    std::span<Seat* const> driven_by(const Seat& driver);
    void sleep(Seat& driver, Duration now);

    std::deque<Seat> seats_;
    std::vector<Seat*> all_;
    const std::atomic<bool>& ending_;
    const std::function<void()> end_;
    const Duration spin_;
    const std::uint64_t earlier_shortages_;

    // Only the first thread uses these.
    alignas(64) bool is_gathered_ = false;
    Duration gathered_at_{};
    Duration next_look_{};
    Duration patience_;
};

}  // namespace keyline::runtime
