#include "runtime/platform.hpp"

#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <string_view>
#include <thread>

namespace keyline::runtime {
namespace {

/// Enough to keep a fast disk's queue full. Threads start only when the others are busy.
constexpr std::size_t most_threads = 32;

template <class Clock>
Duration since_epoch() {
    return std::chrono::duration_cast<Duration>(Clock::now().time_since_epoch());
}

class RealPlatform final : public Platform {
public:
    RealPlatform() = default;
    RealPlatform(const RealPlatform&) = delete;
    RealPlatform& operator=(const RealPlatform&) = delete;
    ~RealPlatform() override { end_offloads(); }

    FileSystem& files() override { return real_file_system(); }

    std::unique_ptr<Reactor> make_reactor() override {
        const char* const choice = std::getenv("KEYLINE_REACTOR");
        auto reactor = choice != nullptr && std::string_view(choice) == "epoll" ? nullptr : make_uring_reactor();
        return reactor ? std::move(reactor) : make_epoll_reactor();
    }

    Micros wall_clock() override { return since_epoch<std::chrono::system_clock>().count(); }
    Duration steady_clock() override { return since_epoch<std::chrono::steady_clock>(); }

    void offload(std::function<void()> work) override {
        {
            const std::lock_guard lock(mutex_);
            if (queue_.size() >= idle_ && threads_.size() < most_threads) threads_.emplace_back([this] { serve(); });
            queue_.push_back(std::move(work));
        }
        changed_.notify_one();
    }

    void end_offloads() noexcept override {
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
            lock.lock();
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::function<void()>> queue_;
    std::size_t idle_ = 0;
    bool ending_ = false;
    std::vector<std::jthread> threads_;
};

}  // namespace

std::unique_ptr<Platform> make_real_platform() { return std::make_unique<RealPlatform>(); }

}  // namespace keyline::runtime
