#include "runtime/platform.hpp"

#include "runtime/resident.hpp"

#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <string_view>
#include <thread>

namespace keyline::runtime {
namespace {

template <class Clock>
Duration since_epoch() {
    return std::chrono::duration_cast<Duration>(Clock::now().time_since_epoch());
}

/// Threads start only when the others are busy.
class ThreadPool {
public:
    explicit ThreadPool(std::size_t most_threads) : most_threads_(most_threads) {}
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;
    ~ThreadPool() { end(); }

    void add(std::function<void()> work) {
        {
            const std::lock_guard lock(mutex_);
            if (queue_.size() >= idle_ && threads_.size() < most_threads_) threads_.emplace_back([this] { serve(); });
            queue_.push_back(std::move(work));
        }
        changed_.notify_one();
    }

    void end() noexcept {
        {
            const std::lock_guard lock(mutex_);
            ending_ = true;
        }
        changed_.notify_all();
        threads_.clear();
    }

private:
    void serve() {
        std::unique_lock lock(mutex_);
        while (true) {
            ++idle_;
            changed_.wait(lock, [this] { return ending_ || !queue_.empty(); });
            --idle_;
            if (ending_) return;
            const std::function<void()> work = std::move(queue_.front());
            queue_.pop_front();
            lock.unlock();
            work();
            trim_allocator();
            lock.lock();
        }
    }

    std::size_t most_threads_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::function<void()>> queue_;
    std::size_t idle_ = 0;
    bool ending_ = false;
    std::vector<std::jthread> threads_;
};

class RealPlatform final : public Platform {
public:
    explicit RealPlatform(std::size_t heavy_threads) : light_(2 + 2 * heavy_threads), heavy_(heavy_threads) {}

    FileSystem& files() override { return real_file_system(); }

    std::unique_ptr<Reactor> make_reactor() override {
        const char* const choice = std::getenv("KEYLINE_REACTOR");
        auto reactor = choice != nullptr && std::string_view(choice) == "epoll" ? nullptr : make_uring_reactor();
        return reactor ? std::move(reactor) : make_epoll_reactor();
    }

    Micros wall_clock() override { return since_epoch<std::chrono::system_clock>().count(); }
    Duration steady_clock() override { return since_epoch<std::chrono::steady_clock>(); }

    void offload(std::function<void()> work, Work kind) override {
        (kind == Work::heavy ? heavy_ : light_).add(std::move(work));
    }
    void end_offloads() noexcept override {
        light_.end();
        heavy_.end();
    }

private:
    ThreadPool light_;  // Each thread's allocator holds some memory, so a small budget has few of these too.
    ThreadPool heavy_;
};

}  // namespace

std::unique_ptr<Platform> make_real_platform(std::size_t heavy_threads) {
    return std::make_unique<RealPlatform>(heavy_threads);
}

}  // namespace keyline::runtime
