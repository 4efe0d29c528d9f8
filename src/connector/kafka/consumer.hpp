#pragma once

#include "connector/kafka/client.hpp"
#include "connector/kafka/messages.hpp"

#include <functional>

namespace keyline::connector::kafka {

/// Fetches chosen partitions of one topic from chosen offsets. It never joins its group, which only keeps offsets.
/// One thread at a time may call `start`, `stop` and `drain`; any may call the rest.
class Consumer {
public:
    /// librdkafka's queue and fetches take about `memory_bytes`.
    Consumer(const Topic& topic, const std::string& group, std::size_t memory_bytes, const Properties& defaults = {});
    Consumer(const Consumer&) = delete;
    Consumer& operator=(const Consumer&) = delete;
    ~Consumer();

    Client& client() { return client_; }
    /// When it was made.
    std::size_t partitions() const { return partitions_; }
    std::vector<std::int64_t> offsets_at(std::int64_t time) { return client_.offsets_at(topic_, partitions_, time); }
    Client::Description describe(std::chrono::milliseconds timeout) { return client_.describe(handle_.get(), timeout); }
    /// The partition's end as the last fetch gave it, with open transactions, or less than 0.
    std::int64_t known_end(std::size_t partition);

    /// Has one of librdkafka's threads call `wake` whenever there is something to drain again.
    void on_arrival(std::function<void()> wake);
    void start(std::size_t partition, std::int64_t offset);
    /// What has been fetched of it and not drained is dropped.
    void stop(std::size_t partition);
    /// Takes all that has arrived, in pieces of about `piece_bytes`. Throws `Error` if a partition cannot be read on.
    std::vector<Fetched> drain(std::size_t piece_bytes, std::chrono::milliseconds wait = {});

    /// Sends each partition's offset to the group. Nothing depends on their arrival.
    void commit(std::span<const std::int64_t> offsets);
    /// Gives the last commit a moment to arrive.
    void await_commit();

private:
    struct Drain;
    void refetch();
    void check(Fault fault, std::size_t partition);

    std::string topic_;
    std::function<void()> wake_;
    Client client_;
    std::size_t partitions_ = 0;
    TopicHandle handle_;
    Queue messages_;
    Queue commits_;
    const std::size_t full_messages_;
    const std::size_t full_bytes_;
    std::size_t open_commits_ = 0;
};

/// Says that the offset which a source has to go on from is not in its partition.
Error offset_is_gone(const Client& client, const std::string& topic, std::size_t partition, std::int64_t offset,
                     std::int64_t earliest);

}  // namespace keyline::connector::kafka
