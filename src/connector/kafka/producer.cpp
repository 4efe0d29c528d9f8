#include "connector/kafka/producer.hpp"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace keyline::connector::kafka {
namespace {

using namespace std::chrono_literals;

constexpr int attempt_millis = 200;
constexpr auto reported_after = 2s;
constexpr auto longest_fencing = 30s;
constexpr std::size_t most_in_a_call = 1024;

std::size_t largest_message(const Properties& properties) {
    constexpr std::size_t framing_bytes = 128;
    std::array<char, 32> text{};
    std::size_t size = text.size();
    rd_kafka_conf_get(configure(properties).get(), "message.max.bytes", text.data(), &size);
    return std::stoull(text.data()) - framing_bytes;
}

Properties settings(const Topic& topic, const std::string& transactional_id, std::size_t memory_bytes) {
    const std::size_t largest = largest_message(topic.properties);
    const std::size_t queued_bytes = std::max(memory_bytes / 4, 2 * largest);
    Properties settings{{"enable.idempotence", "true"},
                        {"partitioner", "murmur2_random"},
                        {"delivery.report.only.error", "true"},
                        {"queue.buffering.max.kbytes", std::to_string(queued_bytes >> 10)},
                        {"queue.buffering.max.messages", std::to_string(std::max<std::size_t>(memory_bytes >> 9, 1))},
                        {"batch.num.messages", "1000000"},
                        {"batch.size", std::to_string(largest)},
                        // Rounds are sent by `deliver`.
                        {"linger.ms", "500"},
                        {"sticky.partitioning.linger.ms", "10"},
                        {"retry.backoff.ms", "20"},
                        // So that it finds a topic's true end.
                        {"isolation.level", "read_uncommitted"}};
    if (transactional_id.empty()) {
        settings.insert({"message.timeout.ms", "0"});
    } else {
        // The most that a broker allows by default. A checkpoint of a large state has to fit in it.
        settings.insert({{"transactional.id", transactional_id}, {"transaction.timeout.ms", "900000"}});
        if (!topic.properties.contains("transaction.timeout.ms")) settings.insert({"socket.timeout.ms", "60000"});
    }
    return settings;
}

constexpr const char* linger_names[] = {"linger.ms", "queue.buffering.max.ms"};

Topic without_linger(Topic topic) {
    for (const char* name : linger_names) topic.properties.erase(name);
    return topic;
}

std::chrono::microseconds linger_of(const Topic& topic) {
    for (const char* name : linger_names) {
        if (topic.properties.contains(name))
            return std::chrono::microseconds(std::llround(1000 * std::stod(topic.properties.at(name))));
    }
    return {};
}

/// Whether the producer and the broker have lost step with each other, which a new producer mends. A broker also
/// forgets a producer that has been idle for days.
bool needs_new_producer(Code code) {
    constexpr Code codes[] = {
        RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER,
        RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID,
        RD_KAFKA_RESP_ERR_INVALID_PRODUCER_ID_MAPPING,
        RD_KAFKA_RESP_ERR_INVALID_TXN_STATE,
        RD_KAFKA_RESP_ERR_TRANSACTION_COORDINATOR_FENCED,
        RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR,
        RD_KAFKA_RESP_ERR__INCONSISTENT,
        RD_KAFKA_RESP_ERR__PURGE_QUEUE,
    };
    return std::ranges::find(codes, code) != std::end(codes);
}

/// librdkafka takes a null pointer for a null, and copies what it is given.
char* pointer_to(MaybeBytes bytes) { return bytes ? const_cast<char*>(bytes->data()) : nullptr; }
std::size_t size_of(MaybeBytes bytes) { return bytes ? bytes->size() : 0; }

/// For a refusal that comes of how the broker or the topic is set up.
std::string remedy_for(Code code) {
    switch (code) {
        case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
        case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
            return "the limit is for whole batches; set the property `message.max.bytes` to the topic's "
                   "`max.message.bytes`";
        case RD_KAFKA_RESP_ERR_INVALID_RECORD: return "if the topic is compacted, every record needs a key";
        case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
            return "set the property `transaction.timeout.ms` to the broker's `transaction.max.timeout.ms`";
        default: return {};
    }
}

}  // namespace

Producer::Producer(const Topic& topic, const std::string& transactional_id, std::size_t memory_bytes)
    : transactional_id_(transactional_id),
      client_(RD_KAFKA_PRODUCER, without_linger(topic), settings(topic, transactional_id, memory_bytes)),
      transaction_timeout_(std::stoll(client_.setting("transaction.timeout.ms"))),
      linger_(linger_of(topic)),
      largest_(largest_message(topic.properties)),
      most_{std::stoull(client_.setting("queue.buffering.max.messages")),
            std::min<std::size_t>(std::stoull(client_.setting("queue.buffering.max.kbytes")) << 10,
                                  std::stoull(client_.setting("batch.size")) / 8 * 7)} {}

void Producer::abort() noexcept {
    const bool has_open_transaction = std::exchange(is_in_transaction_, false) && first_sent_;
    for (int attempts = 0; has_open_transaction && attempts < 10; ++attempts) {
        client_.troubles();
        const Fault fault(rd_kafka_abort_transaction(client_.get(), attempt_millis));
        if (!fault || rd_kafka_error_is_retriable(fault.get()) == 0) break;
    }
    // librdkafka frees a text twice if a refusal arrives while its handle is being destroyed.
    rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
}

rd_kafka_topic_t* Producer::open(const std::string& topic) {
    std::size_t partitions = 0;
    return topics_.emplace_back(client_.open(topic, partitions)).get();
}

void Producer::fence() {
    const auto start = Clock::now();
    persist([&] {
        if (Clock::now() - start > longest_fencing) {
            client_.fail(RD_KAFKA_RESP_ERR__TIMED_OUT, "no broker coordinates transactions",
                         "a cluster of under three brokers needs a lower `transaction.state.log.replication.factor` "
                         "and `transaction.state.log.min.isr`");
        }
        return has_succeeded(Fault(rd_kafka_init_transactions(client_.get(), attempt_millis)));
    });
    is_in_transaction_ = has_succeeded(Fault(rd_kafka_begin_transaction(client_.get())));
}

void Producer::send(rd_kafka_topic_t* topic, std::string_view messages, std::int32_t partition) {
    if (!first_sent_) first_sent_ = Clock::now();
    while (!messages.empty()) {
        const std::size_t before = messages.size();
        const Message message = Message::read(messages);
        const std::size_t bytes = before - messages.size();
        if (round_.messages == most_.messages || round_.bytes + bytes > most_.bytes) {
            send_plain(topic, partition);
            deliver();
        }
        round_ = {round_.messages + 1, round_.bytes + bytes};
        if (!message.headers.empty()) {
            send_plain(topic, partition);
            send_with_headers(topic, partition, message);
            continue;
        }
        plain_.push_back({.payload = pointer_to(message.value),
                          .len = size_of(message.value),
                          .key = pointer_to(message.key),
                          .key_len = size_of(message.key)});
        if (plain_.size() == most_in_a_call) send_plain(topic, partition);
    }
    send_plain(topic, partition);
}

void Producer::send_plain(rd_kafka_topic_t* topic, std::int32_t partition) {
    const auto count = static_cast<int>(plain_.size());
    if (count != 0 && rd_kafka_produce_batch(topic, partition, RD_KAFKA_MSG_F_COPY, plain_.data(), count) != count) {
        const Code code = std::ranges::find_if(plain_, &rd_kafka_message_t::err)->err;
        fail(code, rd_kafka_err2str(code));
    }
    plain_.clear();
}

void Producer::send_with_headers(rd_kafka_topic_t* topic, std::int32_t partition, const Message& message) {
    Owned<rd_kafka_headers_t, rd_kafka_headers_destroy> headers(rd_kafka_headers_new(4));
    for (std::string_view left = message.headers; !left.empty();) {
        const Header header = Header::read(left);
        rd_kafka_header_add(headers.get(), header.name.data(), std::ssize(header.name), pointer_to(header.value),
                            static_cast<ssize_t>(size_of(header.value)));
    }
    const std::array<rd_kafka_vu_t, 6> parts{{
        {RD_KAFKA_VTYPE_RKT, {.rkt = topic}},
        {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition}},
        {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
        {RD_KAFKA_VTYPE_KEY, {.mem = {pointer_to(message.key), size_of(message.key)}}},
        {RD_KAFKA_VTYPE_VALUE, {.mem = {pointer_to(message.value), size_of(message.value)}}},
        {RD_KAFKA_VTYPE_HEADERS, {.headers = headers.get()}},
    }};
    if (const Fault fault{rd_kafka_produceva(client_.get(), parts.data(), parts.size())}) {
        fail(rd_kafka_error_code(fault.get()), rd_kafka_error_string(fault.get()));
    }
    std::ignore = headers.release();  // The message owns them now.
}

void Producer::deliver() {
    if (std::exchange(round_, {}).messages == 0) return;
    persist([this] { return rd_kafka_flush(client_.get(), attempt_millis) == RD_KAFKA_RESP_ERR_NO_ERROR; });
    check_deliveries();
}

void Producer::commit() {
    deliver();
    if (is_in_transaction_) {
        persist([this] { return has_succeeded(Fault(rd_kafka_commit_transaction(client_.get(), attempt_millis))); });
        has_succeeded(Fault(rd_kafka_begin_transaction(client_.get())));
    }
    first_sent_.reset();
}

void Producer::persist(const std::function<bool()>& attempt) {
    if (attempt()) return;
    const auto start = Clock::now();
    const absl::Cleanup clear = [this] {
        const std::lock_guard lock(mutex_);
        wait_.reset();
    };
    do {
        check_deliveries();
        const auto waited = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start);
        if (waited >= longest_wait_.load()) {
            client_.fail(RD_KAFKA_RESP_ERR__TIMED_OUT, "the job was stopped while no broker took its output",
                         "the next run goes on from the last checkpoint");
        }
        if (waited < reported_after) continue;
        const std::string cause = client_.troubles().text;
        const std::lock_guard lock(mutex_);
        wait_ = {client_.place(), cause.empty() ? "it has not answered yet" : cause};
    } while (!attempt());
}

bool Producer::has_succeeded(Fault fault) {
    if (fault && rd_kafka_error_is_retriable(fault.get()) == 0) {
        fail(rd_kafka_error_code(fault.get()), rd_kafka_error_string(fault.get()));
    }
    return !fault;
}

void Producer::check_deliveries() {
    const Client::Troubles troubles = client_.troubles();
    if (troubles.delivery == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    fail(troubles.delivery, fmt::format("a record for topic \"{}\" failed: {}", troubles.delivery_topic,
                                        rd_kafka_err2str(troubles.delivery)));
}

void Producer::fail(Code code, const std::string& cause) {
    std::string message = cause;
    std::array<char, 512> text{};
    if (const Code fatal = rd_kafka_fatal_error(client_.get(), text.data(), text.size())) {
        code = fatal;
        message = text.data();
    } else if (code == RD_KAFKA_RESP_ERR__STATE && is_in_transaction_) {
        // An earlier fault has spoilt the transaction, and only this call tells which.
        rd_kafka_flush(client_.get(), attempt_millis);
        check_deliveries();
        if (const Fault fault{rd_kafka_commit_transaction(client_.get(), 0)}) {
            code = rd_kafka_error_code(fault.get());
            message = rd_kafka_error_string(fault.get());
        }
    }

    // A broker that gives up on a transaction fences its producer, just as a successor does.
    if (is_in_transaction_ && first_sent_ && Clock::now() - *first_sent_ >= transaction_timeout_) {
        client_.fail(RD_KAFKA_RESP_ERR__TIMED_OUT, "the transaction timed out",
                     "keep state with `--state`, so that each checkpoint commits, or raise `transaction.timeout.ms`");
    }
    if (code == RD_KAFKA_RESP_ERR__FENCED || code == RD_KAFKA_RESP_ERR_PRODUCER_FENCED ||
        code == RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH) {
        client_.fail(code,
                     fmt::format("another process has taken over this job, and fenced this one (its "
                                 "transactional id is \"{}\")",
                                 transactional_id_),
                     "if that is another job, give it another name");
    }
    if (needs_new_producer(code)) throw Outage(client_.place() + ": the transaction was lost: " + message);
    client_.fail(code, "cannot write: " + message, remedy_for(code));
}

void Producer::report(Summary& summary) const {
    const std::lock_guard lock(mutex_);
    if (wait_) summary.waits.push_back(*wait_);
}

}  // namespace keyline::connector::kafka
