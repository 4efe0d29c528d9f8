#pragma once

#include "connector/kafka/topic.hpp"

#include <librdkafka/rdkafka.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

namespace keyline::connector::kafka {

using Clock = std::chrono::steady_clock;
using Code = rd_kafka_resp_err_t;

template <auto destroy>
struct Destroy {
    void operator()(auto* object) const { destroy(object); }
};
template <class T, auto destroy>
using Owned = std::unique_ptr<T, Destroy<destroy>>;

using Configuration = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;
using Fault = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using Queue = Owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using TopicHandle = Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>;

/// Sets the `properties` over the `defaults`. Throws `Error`, which shows no value.
Configuration configure(const Properties& properties, const Properties& defaults = {});

/// Partitions from `first` on, with these offsets.
PartitionList list_of(const std::string& topic, std::span<const std::int64_t> offsets, std::size_t first = 0);

/// A handle of librdkafka that has reached its cluster. Any thread may call it. Calls that ask a broker block, and
/// throw `Outage` if none answers within seconds, and `Error` if it refuses.
class Client {
public:
    Client(rd_kafka_type_t type, const Topic& topic, const Properties& defaults);

    rd_kafka_t* get() const { return handle_.get(); }
    /// How messages call the cluster.
    const std::string& place() const { return place_; }
    const std::string& cluster_id() const { return cluster_id_; }
    /// Empty if it is not set.
    std::string setting(const char* name) const;

    struct Description {
        Code error = RD_KAFKA_RESP_ERR_NO_ERROR;  // Of the request, of the topic or of a partition's leader.
        std::size_t partitions = 0;
    };
    /// Asks once, and does not throw.
    Description describe(rd_kafka_topic_t* topic, std::chrono::milliseconds timeout);
    /// Of a topic that exists, or that the broker makes when it is asked.
    TopicHandle open(const std::string& topic, std::size_t& partitions);
    /// For each partition, the first offset at a time in milliseconds or later, or else -1. The time may also be
    /// `RD_KAFKA_OFFSET_BEGINNING` or `RD_KAFKA_OFFSET_END`.
    std::vector<std::int64_t> offsets_at(const std::string& topic, std::size_t partitions, std::int64_t time);

    struct Troubles {
        /// The last thing that went wrong with a connection.
        Code code = RD_KAFKA_RESP_ERR_NO_ERROR;
        std::string text;
        std::uint64_t times_all_down = 0;
        /// Of the first message that could not be delivered.
        Code delivery = RD_KAFKA_RESP_ERR_NO_ERROR;
        std::string delivery_topic;
    };
    /// Takes in what librdkafka has reported, without blocking.
    Troubles troubles();

    /// Throws `Outage` if the code is one that time may cure, and otherwise `Error`.
    [[noreturn]] void fail(Code code, const std::string& message, const std::string& help = {}) const;

private:
    static void close(rd_kafka_t* handle) noexcept;
    void connect();

    std::string place_;
    Owned<rd_kafka_t, close> handle_;
    Queue events_;
    std::string cluster_id_;
    std::mutex mutex_;
    Troubles troubles_;
};

/// Whether the code says that a broker is away or not ready, rather than that it refuses.
bool is_passing(Code code);

}  // namespace keyline::connector::kafka
