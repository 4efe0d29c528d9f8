#include "runtime/task_pool.hpp"

#include <algorithm>

namespace keyline::runtime {
namespace {

constinit thread_local TaskPool* running_pool = nullptr;

}  // namespace

TaskPool& TaskPool::current() {
    if (running_pool == nullptr) throw Error("only the tasks of map_async and of a coroutine source can wait");
    return *running_pool;
}

void TaskPool::resume(std::coroutine_handle<> task) {
    TaskPool* const outer = std::exchange(running_pool, this);
    task.resume();
    running_pool = outer;
}

void TaskPool::run() {
    wake_watchers();
    wake_sleepers();
    for (std::size_t left = ready_count_; left != 0; --left) {
        if (const detail::Waiter* const waiter = take_ready()) resume(waiter->task_);
    }
}

bool TaskPool::has_work() const {
    return ready_count_ != 0 || !ended_.empty() ||
           (!sleepers_.empty() && sleepers_.begin()->first <= shard_.platform().task_clock());
}

Task<> TaskPool::wait(const std::function<bool()>& is_wanted) {
    const auto is_due = [&] { return has_work() || is_wanted(); };
    if (is_due()) {
        co_await shard_.take_turns();
        co_return;
    }
    std::optional<Duration> deadline;
    if (!sleepers_.empty()) deadline = shard_.platform().set_alarm(sleepers_.begin()->first);
    co_await shard_.until(is_due, deadline);
}

void TaskPool::wake_watchers() {
    for (Transfer* const transfer : ended_) {
        const Watch& watch = *static_cast<Watch*>(transfer);
        if (watch.waiter != nullptr) {
            watch.waiter->watch_ = nullptr;
            watch.waiter->result_ = watch.result;
            watch.waiter->wake();
        }
        watches_.erase(watch.self);
    }
    ended_.clear();
}

void TaskPool::wake_sleepers() {
    if (sleepers_.empty()) return;
    const Duration now = shard_.platform().task_clock();
    while (!sleepers_.empty() && sleepers_.begin()->first <= now) {
        detail::Waiter& waiter = *sleepers_.extract(sleepers_.begin()).mapped();
        waiter.sleeping_.reset();
        waiter.wake();
    }
}

detail::Waiter* TaskPool::take_ready() {
    const std::lock_guard lock(mutex_);
    if (ready_.empty()) return nullptr;
    detail::Waiter* const waiter = ready_.front();
    ready_.pop_front();
    ready_count_ = ready_.size();
    waiter->listed_.reset();
    return waiter;
}

}  // namespace keyline::runtime

namespace keyline::detail {

Waiter::~Waiter() {
    if (sleeping_) pool_.sleepers_.erase(*sleeping_);
    if (watch_ != nullptr) {
        watch_->waiter = nullptr;
        if (!watch_->done && !pool_.is_closed_) pool_.shard_.reactor().cancel(*watch_);
    }
    const std::lock_guard lock(pool_.mutex_);
    if (!listed_) return;
    pool_.ready_.erase(*listed_);
    pool_.ready_count_ = pool_.ready_.size();
}

void Waiter::wake() {
    {
        const std::lock_guard lock(pool_.mutex_);
        if (std::exchange(is_woken_, true)) return;
        listed_ = pool_.ready_.insert(pool_.ready_.end(), this);
        pool_.ready_count_ = pool_.ready_.size();
    }
    pool_.shard_.notify();
}

void Waiter::wake_after(runtime::Duration duration) {
    const runtime::Duration due =
        pool_.shard_.platform().task_clock() + std::clamp<runtime::Duration>(duration, {}, std::chrono::years(100));
    sleeping_ = pool_.sleepers_.emplace_hint(pool_.sleepers_.end(), due, this);
}

void Waiter::wake_when(runtime::Transfer::Kind kind, int descriptor) {
    watch_ = &pool_.watches_.emplace_back();
    watch_->kind = kind;
    watch_->descriptor = descriptor;
    watch_->ended = &pool_.ended_;
    watch_->waiter = this;
    watch_->self = std::prev(pool_.watches_.end());
    pool_.shard_.reactor().submit(*watch_);
}

}  // namespace keyline::detail
