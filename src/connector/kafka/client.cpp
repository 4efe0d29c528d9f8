#include "connector/kafka/client.hpp"

#include "base/diagnostic.hpp"

#include <keyline/running.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <future>
#include <thread>

namespace keyline::connector::kafka {
namespace {

using namespace std::chrono_literals;

/// How long a start waits for a broker that is silent, for one that refuses to connect, and for a topic to appear.
constexpr std::chrono::milliseconds patience = 10s;
constexpr auto patience_when_refused = 2s;
constexpr auto patience_for_topic = 2s;
constexpr auto patience_for_closing = 3s;
constexpr std::chrono::milliseconds pause = 20ms;

/// Without the broker's names before it, and the timings after it.
std::string cause_of(std::string_view report) {
    for (std::size_t end = report.find(": "); end != std::string_view::npos; end = report.find(": ")) {
        const std::string_view name = report.substr(0, end);
        if (name.find(' ') != std::string_view::npos ||
            (name.find_first_of(":/") == std::string_view::npos && !name.ends_with("Coordinator")))
            break;
        report.remove_prefix(end + 2);
    }
    return std::string(report.substr(0, report.rfind(" (after ")));
}

}  // namespace

Configuration configure(const Properties& properties, const Properties& defaults) {
    Configuration configuration(rd_kafka_conf_new());
    std::array<char, 512> text{};
    // A default that this release of librdkafka does not know is one that it does not need.
    for (const auto& [name, value] : defaults) {
        rd_kafka_conf_set(configuration.get(), name.c_str(), value.c_str(), text.data(), text.size());
    }
    for (const auto& [name, value] : properties) {
        const auto result =
            rd_kafka_conf_set(configuration.get(), name.c_str(), value.c_str(), text.data(), text.size());
        if (result == RD_KAFKA_CONF_OK) continue;
        throw Error(render({.message = fmt::format("librdkafka refuses the property `{}`: {}", name, text.data()),
                            .help = "librdkafka's CONFIGURATION.md lists the properties and their values"}));
    }
    return configuration;
}

PartitionList list_of(const std::string& topic, std::span<const std::int64_t> offsets, std::size_t first) {
    PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
    for (const std::int64_t offset : offsets) {
        rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), static_cast<std::int32_t>(first++))->offset =
            offset;
    }
    return list;
}

bool is_passing(Code code) {
    constexpr Code passing[] = {
        RD_KAFKA_RESP_ERR__TRANSPORT,
        RD_KAFKA_RESP_ERR__RESOLVE,
        RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN,
        RD_KAFKA_RESP_ERR__TIMED_OUT,
        RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE,
        RD_KAFKA_RESP_ERR__MSG_TIMED_OUT,
        RD_KAFKA_RESP_ERR__WAIT_COORD,
        RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT,
        RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION,
        RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE,
        RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
        RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION,
        RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE,
        RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE,
        RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR,
        RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH,
        RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH,
        RD_KAFKA_RESP_ERR_NOT_CONTROLLER,
        RD_KAFKA_RESP_ERR_NOT_COORDINATOR,
        RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE,
        RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS,
        RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS,
        RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND,
    };
    return std::ranges::find(passing, code) != std::end(passing);
}

Client::Client(rd_kafka_type_t type, const Topic& topic, const Properties& defaults)
    : place_("Kafka at " + topic.brokers) {
    Properties all = defaults;
    all.insert({{"bootstrap.servers", topic.brokers},
                {"client.id", "keyline"},
                {"socket.nagle.disable", "true"},
                {"socket.keepalive.enable", "true"},
                {"reconnect.backoff.max.ms", "1000"}});
    Configuration configuration = configure(topic.properties, all);
    rd_kafka_conf_set_events(configuration.get(),
                             RD_KAFKA_EVENT_ERROR | (type == RD_KAFKA_PRODUCER ? RD_KAFKA_EVENT_DR : 0));
    if (!topic.properties.contains("debug")) rd_kafka_conf_set_log_cb(configuration.get(), nullptr);

    std::array<char, 512> text{};
    handle_.reset(rd_kafka_new(type, configuration.get(), text.data(), text.size()));
    if (!handle_) fail(RD_KAFKA_RESP_ERR__INVALID_ARG, text.data(), "check the Kafka properties");
    std::ignore = configuration.release();  // The handle owns it now.
    events_.reset(rd_kafka_queue_get_main(get()));
    connect();
}

/// librdkafka may never finish, as when a topic that it reads has been deleted. The handle is then left behind.
void Client::close(rd_kafka_t* handle) noexcept {
    std::packaged_task<void()> destroy(
        [handle] { rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); });
    const std::future<void> done = destroy.get_future();
    std::thread closer(std::move(destroy));
    done.wait_for(patience_for_closing) == std::future_status::ready ? closer.join() : closer.detach();
}

void Client::connect() {
    for (const auto start = Clock::now();;) {
        if (char* const id = rd_kafka_clusterid(get(), pause.count())) {
            cluster_id_ = id;
            return rd_kafka_mem_free(get(), id);
        }
        const Troubles seen = troubles();
        if (seen.code == RD_KAFKA_RESP_ERR__AUTHENTICATION) {
            fail(seen.code, "the login failed: " + seen.text,
                 "check the properties `sasl.mechanism`, `sasl.username` and `sasl.password`");
        }
        if (seen.code == RD_KAFKA_RESP_ERR__SSL) {
            fail(seen.code, "TLS failed: " + seen.text,
                 "check the properties `security.protocol` and `ssl.ca.location`");
        }
        if (Clock::now() - start < (seen.times_all_down != 0 ? patience_when_refused : patience)) continue;
        fail(RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN, "no broker answers" + (seen.text.empty() ? "" : ": " + seen.text),
             "check the address, that the broker is running, and the property `security.protocol`");
    }
}

std::string Client::setting(const char* name) const {
    std::size_t size = 0;
    if (rd_kafka_conf_get(rd_kafka_conf(get()), name, nullptr, &size) != RD_KAFKA_CONF_OK || size == 0) return {};
    std::string value(size, '\0');
    rd_kafka_conf_get(rd_kafka_conf(get()), name, value.data(), &size);
    value.pop_back();
    return value;
}

Client::Description Client::describe(rd_kafka_topic_t* topic, std::chrono::milliseconds timeout) {
    const rd_kafka_metadata_t* answer = nullptr;
    if (const Code code = rd_kafka_metadata(get(), 0, topic, &answer, static_cast<int>(timeout.count()))) return {code};
    const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
    if (metadata->topic_cnt == 0) return {RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART};
    const std::span partitions(metadata->topics->partitions, metadata->topics->partition_cnt);
    const bool lacks_leader = std::ranges::any_of(partitions, [](const auto& one) { return one.leader < 0; });
    return {lacks_leader ? RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE : metadata->topics->err, partitions.size()};
}

TopicHandle Client::open(const std::string& topic, std::size_t& partitions) {
    TopicHandle handle(rd_kafka_topic_new(get(), topic.c_str(), nullptr));
    if (!handle)
        fail(rd_kafka_last_error(), fmt::format("cannot use topic \"{}\"", topic), "check the Kafka properties");
    for (const auto start = Clock::now();; std::this_thread::sleep_for(pause)) {
        const Description found = describe(handle.get(), patience);
        partitions = found.partitions;
        if (found.error == RD_KAFKA_RESP_ERR_NO_ERROR) return handle;
        if (found.error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
            if (Clock::now() - start < patience_for_topic) continue;
            fail(found.error, fmt::format("the topic \"{}\" does not exist", topic), "create it, or correct its name");
        }
        if (is_passing(found.error) && Clock::now() - start < patience) continue;
        fail(found.error, fmt::format("cannot use topic \"{}\": {}", topic, rd_kafka_err2str(found.error)));
    }
}

std::vector<std::int64_t> Client::offsets_at(const std::string& topic, std::size_t partitions, std::int64_t time) {
    for (const auto start = Clock::now();; std::this_thread::sleep_for(pause)) {
        std::vector<std::int64_t> offsets(partitions, time);
        const PartitionList list = list_of(topic, offsets);
        Code code = rd_kafka_offsets_for_times(get(), list.get(), patience.count());
        for (const auto& found : std::span(list->elems, list->cnt)) {
            offsets[found.partition] = found.offset;
            if (found.err != RD_KAFKA_RESP_ERR_NO_ERROR) code = found.err;
        }
        if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return offsets;
        // The leader of a new topic may not know of it yet.
        if ((is_passing(code) || code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) && Clock::now() - start < patience)
            continue;
        fail(code, fmt::format("cannot find the offsets of topic \"{}\": {}", topic, rd_kafka_err2str(code)));
    }
}

Client::Troubles Client::troubles() {
    const std::lock_guard lock(mutex_);
    while (const Event event{rd_kafka_queue_poll(events_.get(), 0)}) {
        const Code code = rd_kafka_event_error(event.get());
        if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_DR) {
            const rd_kafka_message_t* const message = rd_kafka_event_message_next(event.get());
            if (message == nullptr || troubles_.delivery != RD_KAFKA_RESP_ERR_NO_ERROR) continue;
            troubles_.delivery = message->err;
            troubles_.delivery_topic = rd_kafka_topic_name(message->rkt);
        } else if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
            ++troubles_.times_all_down;
        } else if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_ERROR) {
            troubles_.code = code;
            troubles_.text = cause_of(rd_kafka_event_error_string(event.get()));
        }
    }
    return troubles_;
}

void Client::fail(Code code, const std::string& message, const std::string& help) const {
    const std::string text = render({.place = place_, .message = message, .help = help});
    if (is_passing(code)) throw Outage(text);
    throw Error(text);
}

}  // namespace keyline::connector::kafka
