#pragma once

#include "connector/kafka/client.hpp"
#include "connector/kafka/messages.hpp"

#include <keyline/running.hpp>

#include <atomic>
#include <functional>

namespace keyline::connector::kafka {

/// Sends messages in order and without repeats, in transactions if it has an id for them. Its calls block through an
/// outage. They throw `Outage` if that has cost the open transaction, and `Error` if the broker refuses.
///
/// It works in rounds, each of which is delivered before the next is begun. librdkafka has one request in flight for a
/// partition anyway, and its thread spins for as long as another batch is due.
class Producer {
public:
    /// librdkafka's queue takes about `memory_bytes`.
    Producer(const Topic& topic, const std::string& transactional_id, std::size_t memory_bytes);

    Client& client() { return client_; }
    std::chrono::milliseconds transaction_timeout() const { return transaction_timeout_; }
    /// How long a round that is not full should wait for more.
    std::chrono::microseconds linger() const { return linger_; }
    /// The most that a message's key, value and headers may take together.
    std::size_t largest() const { return largest_; }
    /// The handle lives as long as this.
    rd_kafka_topic_t* open(const std::string& topic);

    // One thread at a time calls these.
    /// Ends the transactions of every earlier producer with this id, and begins one.
    void fence();
    /// `messages` are each a `Message`. By default, their keys choose their partitions.
    void send(rd_kafka_topic_t* topic, std::string_view messages, std::int32_t partition = RD_KAFKA_PARTITION_UA);
    /// Ends the round: returns once the brokers have all that was sent.
    void deliver();
    /// Returns once all that was sent is safe and visible. It begins the next transaction.
    void commit();
    /// Tries to abort the open transaction, so that readers need not wait for it to time out. It begins no other.
    void abort() noexcept;

    // Any thread may call these.
    /// From now on, a call waits no longer than this for a broker.
    void limit_waits(std::chrono::milliseconds limit) noexcept {
        if (limit < longest_wait_.load()) longest_wait_ = limit;
    }
    void report(Summary& summary) const;

private:
    struct Amount {
        std::size_t messages = 0;
        std::size_t bytes = 0;
    };

    void send_plain(rd_kafka_topic_t* topic, std::int32_t partition);
    void send_with_headers(rd_kafka_topic_t* topic, std::int32_t partition, const Message& message);
    /// Repeats an attempt, which blocks for a moment, until it succeeds.
    void persist(const std::function<bool()>& attempt);
    bool has_succeeded(Fault fault);
    void check_deliveries();
    [[noreturn]] void fail(Code code, const std::string& cause);

    const std::string transactional_id_;
    Client client_;
    const std::chrono::milliseconds transaction_timeout_;
    const std::chrono::microseconds linger_;
    const std::size_t largest_;
    const Amount most_;  // In a round.
    Amount round_;
    std::vector<TopicHandle> topics_;
    std::vector<rd_kafka_message_t> plain_;
    bool is_in_transaction_ = false;
    /// When the first message since the last commit was sent.
    std::optional<Clock::time_point> first_sent_;
    std::atomic<std::chrono::milliseconds> longest_wait_ = std::chrono::milliseconds::max();

    mutable std::mutex mutex_;
    std::optional<Wait> wait_;
};

}  // namespace keyline::connector::kafka
