#pragma once

#include "runtime/shard.hpp"

#include <list>
#include <map>
#include <mutex>

namespace keyline::detail {
class Waiter;
}

namespace keyline::runtime {

/// Runs any number of the host's tasks within one coroutine of a shard. The shard looks at its few conditions in turn,
/// whereas this keeps a list of the tasks that can go on. It does not own them, and has to outlive them.
class TaskPool {
public:
    explicit TaskPool(Shard& shard) : shard_(shard) {}
    TaskPool(const TaskPool&) = delete;
    TaskPool& operator=(const TaskPool&) = delete;
    ~TaskPool() = default;

    /// That of the task which is running. Throws `Error` if there is none.
    static TaskPool& current();
    Shard& shard() const { return shard_; }

    // For its one coroutine.
    /// Starts a task, or resumes one, and returns when that has ended or waits.
    void resume(std::coroutine_handle<> task);
    /// Resumes the tasks that can go on now.
    void run();
    bool has_work() const;
    /// Suspends at least once, and until it has work or `is_wanted()`.
    Task<> wait(const std::function<bool()>& is_wanted);

    /// Once the shard has stopped and its transfers have ended, before tasks that still wait are destroyed.
    void close() noexcept { is_closed_ = true; }

private:
    friend class detail::Waiter;

    /// It outlives a task that is destroyed while it waits, and never points into one.
    struct Watch : Transfer {
        detail::Waiter* waiter = nullptr;
        std::list<Watch>::iterator self;
    };
    using Sleepers = std::multimap<Duration, detail::Waiter*>;

    void wake_watchers();
    void wake_sleepers();
    detail::Waiter* take_ready();

    Shard& shard_;
    Sleepers sleepers_;
    std::list<Watch> watches_;
    std::vector<Transfer*> ended_;
    bool is_closed_ = false;

    std::mutex mutex_;
    std::list<detail::Waiter*> ready_;
    std::atomic<std::size_t> ready_count_ = 0;
};

}  // namespace keyline::runtime

/// One wait of the running task, as a variable of it. Destroying it withdraws from all that would wake it.
class keyline::detail::Waiter {
public:
    Waiter() = default;
    Waiter(const Waiter&) = delete;
    Waiter& operator=(const Waiter&) = delete;
    ~Waiter();

    /// To be awaited once. It ends when the task has been woken, before or after.
    Suspension suspension() { return {{}, &task_}; }

    /// Any thread may call it, if it can be sure that this still lives.
    void wake();
    void wake_after(runtime::Duration duration);
    /// For the kinds that only wait.
    void wake_when(runtime::Transfer::Kind kind, int descriptor);
    /// What came of that: 0, or `-errno`.
    std::int64_t result() const { return result_; }

private:
    friend class runtime::TaskPool;

    runtime::TaskPool& pool_ = runtime::TaskPool::current();
    std::coroutine_handle<> task_;
    std::optional<runtime::TaskPool::Sleepers::iterator> sleeping_;
    runtime::TaskPool::Watch* watch_ = nullptr;
    std::int64_t result_ = 0;
    // Under the pool's mutex.
    bool is_woken_ = false;
    std::optional<std::list<Waiter*>::iterator> listed_;
};
