#include "connector/kafka/progress.hpp"

#include <fmt/core.h>

#include <array>

namespace keyline::connector::kafka {
namespace {

constexpr std::chrono::milliseconds patience_for_marker(15'000);
constexpr std::size_t reading_bytes = 4 << 20;

}  // namespace

Progress::Progress(Producer& producer, Topic cluster, std::string transactional_id)
    : producer_(producer), key_(std::move(transactional_id)), topic_(std::move(cluster)) {
    constexpr std::string_view ending = "-progress";
    constexpr std::size_t longest_stem = 200;
    topic_.name = as_topic_name(key_).substr(0, longest_stem).append(ending);
    for (const char* own : {"isolation.level", "auto.offset.reset", "transactional.id", "group.id"})
        topic_.properties.erase(own);
    create();
    handle_ = producer_.open(topic_.name);
}

void Progress::create() {
    Client& client = producer_.client();
    std::array<char, 256> text{};
    const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> topic(
        rd_kafka_NewTopic_new(topic_.name.c_str(), 1, -1, text.data(), text.size()));
    rd_kafka_NewTopic_set_config(topic.get(), "cleanup.policy", "compact");
    // A start reads all that has not been compacted, and the newest segment never is.
    rd_kafka_NewTopic_set_config(topic.get(), "segment.ms", "14400000");
    const Queue answers(rd_kafka_queue_new(client.get()));
    rd_kafka_NewTopic_t* only = topic.get();
    rd_kafka_CreateTopics(client.get(), &only, 1, nullptr, answers.get());

    const Event answer(rd_kafka_queue_poll(answers.get(), patience_for_marker.count()));
    Code code = answer ? rd_kafka_event_error(answer.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        std::size_t count = 0;
        code = rd_kafka_topic_result_error(
            *rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(answer.get()), &count));
    }
    // Somebody who may create topics may have made it for the job.
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS ||
        code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        return;
    }
    client.fail(code,
                fmt::format("cannot create the job's progress topic \"{}\": {}", topic_.name, rd_kafka_err2str(code)),
                "create it with one partition and `cleanup.policy=compact`");
}

std::int64_t Progress::true_end() { return producer_.client().offsets_at(topic_.name, 1, RD_KAFKA_OFFSET_END).front(); }

const std::string& Progress::peek() {
    if (true_end() != 0) read_to(0);
    return marker_;
}

const std::string& Progress::settle() {
    if (const std::int64_t end = true_end(); end > read_) read_to(end);
    consumer_.reset();
    return marker_;
}

void Progress::read_to(std::int64_t least_end) {
    if (!consumer_) {
        consumer_.emplace(topic_, key_, reading_bytes, Properties{{"fetch.wait.max.ms", "5"}});
        consumer_->start(0, RD_KAFKA_OFFSET_BEGINNING);
    }
    for (auto deadline = Clock::now() + patience_for_marker; Clock::now() < deadline;) {
        bool is_at_end = false;
        for (const Fetched& piece : consumer_->drain(reading_bytes, std::chrono::milliseconds(100))) {
            for (std::string_view left = stored::view(piece.messages); !left.empty();) {
                const Message message = Message::read(left);
                if (message.key == key_) marker_ = message.value.value_or("");
            }
            read_ = piece.next;
            is_at_end = piece.is_at_end;
            deadline = Clock::now() + patience_for_marker;
        }
        if (is_at_end && read_ >= least_end) return;
    }
    producer_.client().fail(RD_KAFKA_RESP_ERR__TIMED_OUT,
                            fmt::format("cannot read the job's progress topic \"{}\" to its end", topic_.name));
}

void Progress::send(std::string_view marker) {
    Array<char> message;
    Message{key_, marker}.write(message);
    producer_.send(handle_, stored::view(message), 0);
}

}  // namespace keyline::connector::kafka
