#pragma once

#include "connector/kafka/consumer.hpp"
#include "connector/kafka/producer.hpp"

namespace keyline::connector::kafka {

/// The compacted topic in which each transaction of a job leaves a marker, so that the last marker tells which
/// checkpoint was committed. Calls block.
class Progress {
public:
    /// Makes the topic if it is missing.
    Progress(Producer& producer, Topic cluster, std::string transactional_id);

    const std::string& name() const { return topic_.name; }

    /// The last marker that a reader can see now, or nothing. A later one may be on its way.
    const std::string& peek();
    /// The last marker, once the producer has fenced all others. Nothing can be read after this.
    const std::string& settle();
    /// Adds a marker to the open transaction.
    void send(std::string_view marker);

private:
    void create();
    /// Reads on to the end that is visible, which has to be at least this.
    void read_to(std::int64_t least_end);
    std::int64_t true_end();

    Producer& producer_;
    const std::string key_;
    Topic topic_;
    rd_kafka_topic_t* handle_;
    std::optional<Consumer> consumer_;
    std::int64_t read_ = 0;
    std::string marker_;
};

}  // namespace keyline::connector::kafka
