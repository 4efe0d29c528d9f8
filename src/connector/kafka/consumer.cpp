#include "connector/kafka/consumer.hpp"

#include "base/diagnostic.hpp"
#include "dataflow/source.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::connector::kafka {
namespace {

constexpr std::chrono::milliseconds patience_for_commit(2000);

Properties settings(const std::string& group, std::size_t memory_bytes, Properties defaults) {
    // librdkafka spends some 300 bytes on each message that it holds, so a fetch may grow to many times its size.
    const std::string fetch_bytes = std::to_string(std::max<std::size_t>(memory_bytes / 32, 64 << 10));
    defaults.insert({{"group.id", group},
                     {"enable.auto.commit", "false"},
                     {"enable.auto.offset.store", "false"},
                     {"enable.partition.eof", "true"},
                     {"auto.offset.reset", "error"},
                     {"isolation.level", "read_committed"},
                     {"check.crcs", "true"},
                     {"fetch.max.bytes", fetch_bytes},
                     {"message.max.bytes", "65536"},  // Here it only bounds requests.
                     {"queued.max.messages.kbytes", std::to_string(std::max<std::size_t>(memory_bytes >> 15, 1))},
                     {"queued.min.messages", std::to_string(std::max<std::size_t>(memory_bytes >> 12, 1))},
                     {"fetch.wait.max.ms", "100"},
                     {"fetch.queue.backoff.ms", "1"},
                     {"fetch.error.backoff.ms", "100"},
                     // It is also how long a commit that no broker takes can delay the end.
                     {"session.timeout.ms", "2000"}});
    return defaults;
}

/// A broker sends a batch whole whatever its size, but librdkafka refuses this limit beside a smaller one for fetches.
Topic without_message_limit(Topic topic) {
    topic.properties.erase("message.max.bytes");
    return topic;
}

MaybeBytes bytes_of(const void* data, std::size_t size) {
    return data == nullptr ? std::nullopt : MaybeBytes(std::in_place, static_cast<const char*>(data), size);
}

}  // namespace

/// Copies messages out of librdkafka's, which are several times their size.
struct Consumer::Drain {
    static void take(rd_kafka_message_t* message, void* self) noexcept {
        Drain& drain = *static_cast<Drain*>(self);
        if (drain.failure) return;
        try {
            message->err == RD_KAFKA_RESP_ERR_NO_ERROR ? drain.add(*message) : drain.note(*message);
        } catch (...) {
            drain.failure = std::current_exception();
        }
    }

    void add(const rd_kafka_message_t& message) {
        Fetched& piece = piece_of(message);
        Message{bytes_of(message.key, message.key_len), bytes_of(message.payload, message.len), headers_of(message)}
            .write(piece.messages);
        piece.offsets.push_back(message.offset);
        piece.times.push_back(rd_kafka_message_timestamp(&message, nullptr));
        piece.next = message.offset + 1;
        bytes += message.len;
    }

    void note(const rd_kafka_message_t& message) {
        if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
            Fetched& piece = piece_of(message);
            piece.next = message.offset;
            piece.is_at_end = true;
        } else if (message.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
            std::int64_t earliest = 0;
            std::int64_t end = 0;
            rd_kafka_query_watermark_offsets(consumer.client_.get(), consumer.topic_.c_str(), message.partition,
                                             &earliest, &end, patience_for_commit.count());
            throw offset_is_gone(consumer.client_, consumer.topic_, message.partition, message.offset, earliest);
        } else if (!is_passing(message.err) && message.err != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART &&
                   message.err != RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION &&
                   message.err != RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED) {
            // librdkafka would pass over what it cannot unpack.
            consumer.client_.fail(message.err, fmt::format("cannot read topic \"{}\": {}", consumer.topic_,
                                                           rd_kafka_message_errstr(&message)));
        }
    }

    Fetched& piece_of(const rd_kafka_message_t& message) {
        const auto partition = static_cast<std::uint32_t>(message.partition);
        if (!pieces.empty()) {
            Fetched& last = pieces.back();
            const bool has_room =
                std::max(last.messages.size() + message.len, last.size() * dataflow::least_record_bytes) < piece_bytes;
            if (last.partition == partition && has_room && !last.is_at_end) return last;
        }
        return pieces.emplace_back(Fetched{.partition = partition});
    }

    std::string_view headers_of(const rd_kafka_message_t& message) {
        rd_kafka_headers_t* all = nullptr;
        if (rd_kafka_message_headers(&message, &all) != RD_KAFKA_RESP_ERR_NO_ERROR) return {};
        headers.clear();
        const char* name = nullptr;
        const void* value = nullptr;
        std::size_t size = 0;
        for (std::size_t i = 0; rd_kafka_header_get_all(all, i, &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR;
             ++i) {
            Header{name, bytes_of(value, size)}.write(headers);
        }
        return stored::view(headers);
    }

    Consumer& consumer;
    std::size_t piece_bytes;
    std::vector<Fetched> pieces;
    std::size_t bytes = 0;
    Array<char> headers;
    std::exception_ptr failure;
};

Consumer::Consumer(const Topic& topic, const std::string& group, std::size_t memory_bytes, const Properties& defaults)
    : topic_(topic.name),
      client_(RD_KAFKA_CONSUMER, without_message_limit(topic), settings(group, memory_bytes, defaults)),
      handle_(client_.open(topic_, partitions_)),
      messages_(rd_kafka_queue_get_consumer(client_.get())),
      commits_(rd_kafka_queue_new(client_.get())),
      full_messages_(std::stoull(client_.setting("queued.min.messages"))),
      full_bytes_(std::stoull(client_.setting("queued.max.messages.kbytes")) * 1000) {
    if (!messages_) client_.fail(RD_KAFKA_RESP_ERR__INVALID_ARG, "the property `group.id` is empty");
}

Consumer::~Consumer() { rd_kafka_queue_cb_event_enable(messages_.get(), nullptr, nullptr); }

std::int64_t Consumer::known_end(std::size_t partition) {
    std::int64_t earliest = -1;
    std::int64_t end = -1;
    rd_kafka_get_watermark_offsets(client_.get(), topic_.c_str(), static_cast<std::int32_t>(partition), &earliest,
                                   &end);
    return end;
}

void Consumer::on_arrival(std::function<void()> wake) {
    wake_ = std::move(wake);
    const auto call = [](rd_kafka_t*, void* self) { static_cast<Consumer*>(self)->wake_(); };
    rd_kafka_queue_cb_event_enable(messages_.get(), call, this);
}

// librdkafka's own pause can skip or repeat messages, so a partition is paused by giving it up.
void Consumer::start(std::size_t partition, std::int64_t offset) {
    check(Fault(rd_kafka_incremental_assign(client_.get(), list_of(topic_, {&offset, 1}, partition).get())), partition);
}

void Consumer::stop(std::size_t partition) {
    const std::int64_t offset = RD_KAFKA_OFFSET_INVALID;
    check(Fault(rd_kafka_incremental_unassign(client_.get(), list_of(topic_, {&offset, 1}, partition).get())),
          partition);
}

void Consumer::check(Fault fault, std::size_t partition) {
    if (!fault) return;
    client_.fail(rd_kafka_error_code(fault.get()), fmt::format("cannot read partition {} of topic \"{}\": {}",
                                                               partition, topic_, rd_kafka_error_string(fault.get())));
}

std::vector<Fetched> Consumer::drain(std::size_t piece_bytes, std::chrono::milliseconds wait) {
    Drain drain{*this, piece_bytes};
    const int count =
        rd_kafka_consume_callback_queue(messages_.get(), static_cast<int>(wait.count()), Drain::take, &drain);
    if (drain.failure) std::rethrow_exception(drain.failure);
    if (count > 0 && (2 * static_cast<std::size_t>(count) >= full_messages_ || 2 * drain.bytes >= full_bytes_))
        refetch();
    return std::move(drain.pieces);
}

/// Before release 2.2, a thread of librdkafka that has found the queue full sleeps for a second. Setting the
/// credentials, here to what they are, is the one call that wakes it without a request to the broker.
void Consumer::refetch() {
    const Fault ignored(rd_kafka_sasl_set_credentials(client_.get(), client_.setting("sasl.username").c_str(),
                                                      client_.setting("sasl.password").c_str()));
}

void Consumer::commit(std::span<const std::int64_t> offsets) {
    while (const Event answer{rd_kafka_queue_poll(commits_.get(), 0)}) --open_commits_;
    const PartitionList list = list_of(topic_, offsets);
    if (rd_kafka_commit_queue(client_.get(), list.get(), commits_.get(), nullptr, nullptr) ==
        RD_KAFKA_RESP_ERR_NO_ERROR) {
        ++open_commits_;
    }
}

void Consumer::await_commit() {
    while (open_commits_ != 0 && Event(rd_kafka_queue_poll(commits_.get(), patience_for_commit.count())))
        --open_commits_;
}

Error offset_is_gone(const Client& client, const std::string& topic, std::size_t partition, std::int64_t offset,
                     std::int64_t earliest) {
    const std::string where = fmt::format("partition {} of topic \"{}\"", partition, topic);
    return Error(render(
        {.place = client.place(),
         .message = offset < earliest
                        ? fmt::format("retention or a deletion removed records that the job has not read: it is at "
                                      "offset {}, and {} now starts at {}",
                                      offset, where, earliest)
                        : fmt::format("the job is at offset {}, beyond the end of {}, which was cut back or made anew",
                                      offset, where),
         .help = "to go on from that partition's earliest record, set `kafka: {auto.offset.reset: earliest}`; to read "
                 "all partitions from `start` again, run once with `--reset` and the source's name"}));
}

}  // namespace keyline::connector::kafka
