#pragma once

#include "runtime/platform.hpp"
#include "runtime/task.hpp"

#include <atomic>
#include <functional>
#include <optional>
#include <vector>

namespace keyline::runtime {

/// One core's scheduler. Its coroutines suspend until a condition holds, and it looks at the conditions in turn: there
/// are only a few, and so nothing keeps lists of whom to wake. Whoever makes a condition true from another thread calls
/// `notify`, which is the only method that another thread may call. One thread at a time steps it, but not always the
/// same one.
class alignas(64) Shard {
public:
    Shard(unsigned index, Platform& platform) : index_(index), platform_(platform), reactor_(platform.make_reactor()) {}

    unsigned index() const { return index_; }
    Platform& platform() const { return platform_; }
    /// For a coroutine that has many transfers at once. They have to outlive it, in case it throws.
    Reactor& reactor() const { return *reactor_; }

    /// Before the first step. Of the coroutines that can go on, the one that was added first does.
    void spawn(Task<> task) { fibers_.emplace_back(std::move(task)); }

    /// Runs one coroutine to its next suspension, looking first at the one with this index. False if none can go on.
    /// Throws what the coroutine throws.
    bool step(std::size_t first = 0) { return step(first, platform_.steady_clock()); }
    /// As `Drivers`, for a shard that is alone.
    void run(const std::atomic<bool>& ending, Duration spin);
    /// After the last step. The coroutines may be destroyed once the platform's offloads have ended too.
    void cancel_transfers() noexcept { reactor_->cancel_all(); }
    void destroy_coroutines() noexcept { fibers_.clear(); }

    void notify() noexcept;
    /// Says that this step has a full batch, so that there is work for every core.
    void note_bulk() { has_bulk_ = true; }

    // For a simulator, which takes the place of `run`.
    bool is_asleep() const { return asleep_.load(std::memory_order_relaxed); }
    void fall_asleep() { asleep_.store(true, std::memory_order_relaxed); }
    /// The earliest steady time for which a coroutine waits.
    std::optional<Duration> next_deadline() const;

    /// Suspends unless `holds()`, and until it does or the steady clock reaches the deadline. Coroutines of the same
    /// shard do not run between its last call and the next statement.
    template <class Condition>
    auto until(const Condition& holds, std::optional<Duration> deadline = {}) {
        const auto call = [](const void* condition) -> bool { return (*static_cast<const Condition*>(condition))(); };
        return Waiting{*this, {call, &holds, deadline}, false};
    }
    /// The same, but first lets more urgent coroutines run.
    template <class Condition>
    auto yield_until(const Condition& holds) {
        Waiting waiting = until(holds);
        waiting.always = true;
        return waiting;
    }

    /// Lets one other coroutine run first, however little urgent.
    Task<> take_turns();

    /// Cancels the transfer if `give_up` is set while it waits.
    Task<> perform(Transfer& transfer, const std::atomic<bool>* give_up = nullptr);
    /// Runs `work(0)` to `work(count - 1)` on other threads, and throws what one of them throws.
    Task<> offload(std::size_t count, const std::function<void(std::size_t)>& work, Work kind = Work::light);
    Task<> offload(const std::function<void()>& work, Work kind = Work::light);

private:
    friend class Drivers;

    struct Wait {
        bool (*call)(const void*) = [](const void*) { return true; };
        const void* condition = nullptr;
        std::optional<Duration> deadline;
    };

    struct Waiting {
        bool await_ready() const { return !always && wait.call(wait.condition); }
        void await_suspend(std::coroutine_handle<> handle) const {
            shard.running_->wait = wait;
            shard.running_->next = handle;
        }
        void await_resume() const {}

        Shard& shard;
        Wait wait;
        bool always;
    };

    struct Fiber {
        explicit Fiber(Task<> whole) : task(std::move(whole)), next(task.handle()) {}

        Task<> task;
        std::coroutine_handle<> next;  // Unset once the task has ended.
        Wait wait;
    };

    static bool can_go_on(const Fiber& fiber, Duration now);
    bool can_go_on(Duration now) const;
    bool step(std::size_t first, Duration now);

    unsigned index_;
    Platform& platform_;
    std::unique_ptr<Reactor> reactor_;
    std::vector<Fiber> fibers_;
    Fiber* running_ = nullptr;
    std::size_t offloads_ = 0;
    bool has_bulk_ = false;
    alignas(64) std::atomic<bool> asleep_ = false;
    /// The shard in whose reactor the thread that steps this one sleeps.
    std::atomic<Shard*> sleeper_ = this;
};

/// The shards of one run.
class Shards {
public:
    Shards(unsigned count, Platform& platform);

    unsigned size() const { return static_cast<unsigned>(shards_.size()); }
    Shard& operator[](unsigned index) const { return *shards_[index]; }
    void notify_all() const noexcept;

private:
    std::vector<std::unique_ptr<Shard>> shards_;
};

}  // namespace keyline::runtime
