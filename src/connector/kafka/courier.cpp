#include "connector/kafka/courier.hpp"

#include <pthread.h>

#include <csignal>

namespace keyline::connector::kafka {

Courier::Courier(Producer& producer, std::size_t memory_bytes)
    : producer_(producer), line_bytes_(memory_bytes), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void Courier::stop() noexcept {
    producer_.limit_waits({});
    thread_ = {};
}

runtime::Task<> Courier::write(runtime::Shard& shard, rd_kafka_topic_t* topic, std::uint64_t barriers,
                               Array<char> messages) {
    // Each line has a limit of its own, since the commit that frees the one waits for the other. The open one is kept
    // short, so that little is left to send when a barrier comes.
    const auto has_room = [&] {
        return has_failed_ || (barriers > released_ ? held_.bytes < line_bytes_ : open_.bytes < line_bytes_ / 4);
    };
    if (!has_room()) {
        shard_ = &shard;
        co_await shard.until(has_room);
    }
    {
        const std::lock_guard lock(mutex_);
        if (failure_) std::rethrow_exception(failure_);
        Line& line = line_after(barriers);
        line.bytes += messages.capacity();
        line.parcels.push_back({topic, std::move(messages)});
    }
    changed_.notify_all();
}

void Courier::serve(const std::stop_token& stop) {
    sigset_t signals;  // They are for the host's own threads.
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    pthread_setname_np(pthread_self(), "keyline-kafka");
    std::unique_lock lock(mutex_);
    try {
        while (!stop.stop_requested()) {
            if (!open_.parcels.empty()) {
                send_next(lock);
            } else if (!due_) {
                changed_.wait(lock, stop, [this] { return !open_.parcels.empty(); });
            } else if (Clock::now() < *due_) {
                const Clock::time_point due = *due_;
                changed_.wait_until(lock, stop, due, [&] { return !open_.parcels.empty() || due_ != due; });
            } else {
                lock.unlock();
                producer_.deliver();
                lock.lock();
                due_.reset();
                changed_.notify_all();
            }
        }
    } catch (...) {
        if (!lock) lock.lock();
        failure_ = std::current_exception();
        has_failed_ = true;
        changed_.notify_all();
        tell_shard();
    }
}

void Courier::send_next(std::unique_lock<std::mutex>& lock) {
    const Parcel parcel = std::move(open_.parcels.front());
    open_.parcels.pop_front();
    if (!due_) due_ = is_awaited_ ? Clock::time_point() : Clock::now() + producer_.linger();
    lock.unlock();
    producer_.send(parcel.topic, stored::view(parcel.messages));
    lock.lock();
    open_.bytes -= parcel.messages.capacity();
    if (open_.bytes < line_bytes_ / 8) tell_shard();
}

void Courier::tell_shard() const {
    if (runtime::Shard* const shard = shard_) shard->notify();
}

void Courier::finish_sending() {
    std::unique_lock lock(mutex_);
    is_awaited_ = true;
    if (due_) due_ = Clock::time_point();
    changed_.notify_all();
    changed_.wait(lock, [this] { return (open_.parcels.empty() && !due_) || failure_; });
    is_awaited_ = false;
    if (failure_) std::rethrow_exception(failure_);
}

void Courier::release() {
    {
        const std::lock_guard lock(mutex_);
        std::swap(open_.parcels, held_.parcels);
        open_.bytes = held_.bytes.exchange(0);
        ++released_;
    }
    changed_.notify_all();
    tell_shard();
}

}  // namespace keyline::connector::kafka
