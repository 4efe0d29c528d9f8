#pragma once

#include "connector/kafka/producer.hpp"
#include "runtime/shard.hpp"

#include <condition_variable>
#include <deque>
#include <thread>

namespace keyline::connector::kafka {

/// Takes the output of all of a job's Kafka sinks to the producer, on a thread of its own. What a sink writes after a
/// barrier is held back until that barrier's transaction has been committed.
class Courier {
public:
    /// What waits here takes about `memory_bytes`.
    Courier(Producer& producer, std::size_t memory_bytes);
    Courier(const Courier&) = delete;
    Courier& operator=(const Courier&) = delete;
    ~Courier() { stop(); }

    /// For the one shard that writes. `barriers` is how many the sink has passed. Throws what the producer has thrown.
    runtime::Task<> write(runtime::Shard& shard, rd_kafka_topic_t* topic, std::uint64_t barriers, Array<char> messages);

    /// Once every sink has passed a barrier: blocks until all before it is delivered. The producer is then the
    /// caller's until `release`. Throws what the producer has thrown.
    void finish_sending();
    void release();
    /// Drops what has not been sent.
    void stop() noexcept;

private:
    struct Parcel {
        rd_kafka_topic_t* topic;
        Array<char> messages;
    };
    struct Line {
        std::deque<Parcel> parcels;
        std::atomic<std::size_t> bytes = 0;
    };

    void serve(const std::stop_token& stop);
    void send_next(std::unique_lock<std::mutex>& lock);
    void tell_shard() const;
    Line& line_after(std::uint64_t barriers) { return barriers > released_ ? held_ : open_; }

    Producer& producer_;
    const std::size_t line_bytes_;
    std::atomic<runtime::Shard*> shard_ = nullptr;

    std::mutex mutex_;
    std::condition_variable_any changed_;
    Line open_;
    Line held_;
    /// When to end the producer's round, if it has begun one.
    std::optional<Clock::time_point> due_;
    bool is_awaited_ = false;
    std::atomic<std::uint64_t> released_ = 0;
    std::exception_ptr failure_;
    std::atomic<bool> has_failed_ = false;
    std::jthread thread_;
};

}  // namespace keyline::connector::kafka
