#include "runtime/task_pool.hpp"

#include <keyline/await.hpp>

namespace keyline {

Task<> sleep_for(Duration duration) {
    detail::Waiter waiter;
    waiter.wake_after(duration);
    co_await waiter.suspension();
}

namespace detail {
namespace {

runtime::Task<> wake_at_end(Task<>& work, Waiter& waiter, std::exception_ptr& error) {
    try {
        co_await Borrowed<Task<>>{&work};
    } catch (...) {
        error = std::current_exception();
    }
    waiter.wake();
}

/// Keeps other threads from a waiter that is about to go.
struct Withdrawal {
    ~Withdrawal() {
        const std::lock_guard lock(mutex);
        waiter = nullptr;
    }

    std::mutex& mutex;
    Waiter*& waiter;
};

}  // namespace

Task<bool> run_within(Task<> work, Duration limit) {
    Waiter waiter;
    waiter.wake_after(limit);
    std::exception_ptr error;
    Task<> own = std::move(work);  // A parameter would live on until this task is destroyed.
    const runtime::Task<> watched = wake_at_end(own, waiter, error);
    watched.handle().resume();
    if (!watched.handle().done()) co_await waiter.suspension();
    if (error) std::rethrow_exception(error);
    co_return watched.handle().done();
}

void Signal::raise(std::exception_ptr error) noexcept {
    const std::lock_guard lock(mutex_);
    is_raised_ = true;
    error_ = std::move(error);
    if (waiter_ != nullptr) waiter_->wake();
}

void Signal::abandon() noexcept {
    if (!claim()) return;
    is_abandoned_ = true;
    raise(nullptr);
}

Task<> Signal::wait() {
    Waiter waiter;
    const Withdrawal withdrawal{mutex_, waiter_};
    std::unique_lock lock(mutex_);
    const bool waits = !is_raised_;
    if (waits) waiter_ = &waiter;
    lock.unlock();
    if (waits) co_await waiter.suspension();
    if (is_abandoned_) throw Error("the callback of a kl::Completion was destroyed without being called");
    if (error_) std::rethrow_exception(error_);
}

}  // namespace detail
}  // namespace keyline
