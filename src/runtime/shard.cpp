#include "runtime/shard.hpp"

#include "runtime/spin.hpp"

#include <keyline/running.hpp>

#include <algorithm>
#include <mutex>

namespace keyline {
namespace {

constinit thread_local unsigned stepping_shard = 0;

}  // namespace

unsigned this_shard() noexcept { return stepping_shard; }

namespace runtime {

bool Shard::can_go_on(const Fiber& fiber, Duration now) {
    return fiber.next &&
           (fiber.wait.call(fiber.wait.condition) || now >= fiber.wait.deadline.value_or(Duration::max()));
}

bool Shard::can_go_on(Duration now) const {
    const auto is_ready = [now](const Fiber& fiber) { return can_go_on(fiber, now); };
    // The first look at a coroutine that takes turns fails, and the thread that stepped it may not have had that.
    if (std::ranges::any_of(fibers_, is_ready)) return true;
    return std::ranges::any_of(fibers_, is_ready);
}

bool Shard::step(std::size_t first, Duration now) {
    reactor_->poll();
    std::size_t index = first == 0 || fibers_.empty() ? 0 : first % fibers_.size();
    for (std::size_t looked = 0; looked < fibers_.size();
         ++looked, index = index + 1 == fibers_.size() ? 0 : index + 1) {
        Fiber& fiber = fibers_[index];
        if (!can_go_on(fiber, now)) continue;
        running_ = &fiber;
        stepping_shard = index_;
        std::exchange(fiber.next, {}).resume();
        if (!fiber.next) fiber.task.await_resume();
        return true;
    }
    return false;
}

void Shard::notify() noexcept {
    full_fence();
    Shard& sleeper = *sleeper_.load(std::memory_order_relaxed);
    if (sleeper.is_asleep() && sleeper.asleep_.exchange(false, std::memory_order_relaxed)) sleeper.reactor_->wake();
}

std::optional<Duration> Shard::next_deadline() const {
    std::optional<Duration> earliest;
    for (const Fiber& fiber : fibers_) {
        const std::optional<Duration>& deadline = fiber.wait.deadline;
        if (fiber.next && deadline && (!earliest || *deadline < *earliest)) earliest = deadline;
    }
    return earliest;
}

Task<> Shard::take_turns() {
    int looks = 0;
    const auto passed_over = [&] { return looks++ > 0; };
    co_await yield_until(passed_over);
}

Task<> Shard::perform(Transfer& transfer, const std::atomic<bool>* give_up) {
    reactor_->submit(transfer);
    reactor_->poll();
    const auto over = [&] { return transfer.done || (give_up != nullptr && *give_up); };
    co_await until(over);
    if (!transfer.done) reactor_->cancel(transfer);
    const auto done = [&] { return transfer.done; };
    co_await until(done);
}

Task<> Shard::offload(std::size_t count, const std::function<void(std::size_t)>& work, Work kind) {
    std::atomic<std::size_t> running = 0;
    std::mutex mutex;
    std::exception_ptr error;
    const auto noting_failure = [&](const auto& action) {
        try {
            action();
            return true;
        } catch (...) {
            const std::lock_guard lock(mutex);
            error = std::current_exception();
            return false;
        }
    };
    for (std::size_t part = 0; part < count; ++part) {
        const auto run_part = [&, this, part] {
            noting_failure([&] { work(part); });
            running.fetch_sub(1, std::memory_order_release);
            notify();
        };
        ++running;
        if (!noting_failure([&] { platform_.offload(run_part, kind); })) --running;
    }
    ++offloads_;
    const auto done = [&] { return running.load(std::memory_order_acquire) == 0; };
    co_await until(done);
    --offloads_;
    if (error) std::rethrow_exception(error);
}

Task<> Shard::offload(const std::function<void()>& work, Work kind) {
    const std::function<void(std::size_t)> only = [&](std::size_t) { work(); };
    co_await offload(1, only, kind);
}

Shards::Shards(unsigned count, Platform& platform) {
    for (unsigned index = 0; index < count; ++index) shards_.push_back(std::make_unique<Shard>(index, platform));
}

void Shards::notify_all() const noexcept {
    full_fence();
    for (const auto& shard : shards_) {
        if (shard->is_asleep()) shard->notify();
    }
}

}  // namespace runtime
}  // namespace keyline
