#include "cli/init/json_survey.hpp"
#include "connector/kafka/consumer.hpp"
#include "io/messages.hpp"
#include "io/registry/registry.hpp"
#include "row/json_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::cli::init {
namespace {

namespace kafka = connector::kafka;

constexpr std::size_t most_topic_bytes = 64 << 20;
constexpr std::chrono::seconds patience_with_topic(10);

/// The first messages of each partition, and whether those are all.
std::vector<kafka::Fetched> fetch_sample(const kafka::Topic& topic, bool& is_whole) {
    kafka::Consumer consumer(topic, "keyline-init", most_topic_bytes);
    const std::vector<std::int64_t> starts = consumer.offsets_at(RD_KAFKA_OFFSET_BEGINNING);
    const std::vector<std::int64_t> ends = consumer.offsets_at(RD_KAFKA_OFFSET_END);
    std::map<std::size_t, std::size_t> open;  // The bytes taken of each partition that is still read.
    for (std::size_t partition = 0; partition < starts.size(); ++partition) {
        if (starts[partition] >= ends[partition]) continue;
        consumer.start(partition, starts[partition]);
        open[partition] = 0;
    }
    std::vector<kafka::Fetched> pieces;
    const std::size_t share = most_topic_bytes / std::max<std::size_t>(open.size(), 1);
    for (const auto deadline = kafka::Clock::now() + patience_with_topic;
         !open.empty() && kafka::Clock::now() < deadline;) {
        for (kafka::Fetched& piece : consumer.drain(1 << 20, std::chrono::milliseconds(100))) {
            const auto taken = open.find(piece.partition);
            if (taken == open.end()) continue;
            const bool has_ended = piece.is_at_end || piece.next >= ends[piece.partition];
            taken->second += piece.messages.size();
            if (has_ended || taken->second >= share) {
                is_whole &= has_ended;
                consumer.stop(piece.partition);
                open.erase(taken);
            }
            pieces.push_back(std::move(piece));
        }
    }
    is_whole &= open.empty();
    return pieces;
}

/// The keys, or the values, of the sample.
struct MessageParts {
    void add(kafka::MaybeBytes bytes) {
        bodies.push_back(bytes.value_or(""));
        nulls.push_back(bytes ? 0 : 1);
        if (bytes) present.push_back(*bytes);
    }
    template <class Test>
    bool are_all(Test test) const {
        return std::ranges::all_of(present, test);
    }

    Texts bodies;
    std::vector<std::uint8_t> nulls;
    Texts present;
};

struct TopicSample {
    explicit TopicSample(std::vector<kafka::Fetched> fetched) : pieces(std::move(fetched)) {
        for (const kafka::Fetched& piece : pieces) {
            std::string_view bytes = stored::view(piece.messages);
            for (const std::int64_t offset : piece.offsets) {
                const kafka::Message message = kafka::Message::read(bytes);
                keys.add(message.key);
                values.add(message.value);
                headers.push_back(message.headers);
                places.emplace_back(piece.partition, offset);
            }
        }
    }

    std::vector<kafka::Fetched> pieces;
    MessageParts keys;
    MessageParts values;
    Texts headers;
    std::vector<std::pair<std::uint32_t, std::int64_t>> places;
};

bool is_plain_text(std::string_view bytes) { return row::is_utf8(bytes) && bytes.find('\0') == bytes.npos; }

std::string likely_key_format(const MessageParts& keys) {
    if (!keys.present.empty() && json_objects(keys.present).size() == keys.present.size()) return "json";
    if (keys.are_all(is_plain_text)) return "text";
    if (keys.are_all([](std::string_view key) { return key.size() == sizeof(std::int32_t); })) return "int32";
    return keys.are_all([](std::string_view key) { return key.size() == sizeof(std::int64_t); }) ? "int64" : "bytes";
}

void survey_registered(const std::string& topic, const TopicSample& sample, Draft& draft) {
    format::Options& format = draft.source.format;
    format.registry = io::registry_at(draft.registry);
    const format::Registry::Found latest = format.registry->latest(topic + "-value");
    if (!latest)
        throw Error(
            fmt::format("the registry has no subject {}-value; check its address, or leave `--registry` out", topic));
    if (latest->type == "JSON")
        throw Error(fmt::format(
            "the subject {}-value is a JSON Schema, and keyline reads only Avro and Protobuf by a registry", topic));
    format.type = latest->type == "AVRO" ? "avro" : "protobuf";
    const row::Type type = *format::own_schema(format, {topic, false});
    const auto after = type.find("after");
    const bool has_keys = sample.keys.present.size() == sample.keys.bodies.size();
    if (!after || !type.find("op") || type.fields()[*after].type.kind() != row::Kind::record || !has_keys)
        return draft.adopt_schema(type);
    draft.source.wrapping.envelope = io::Envelope::debezium;
    draft.set_schema(type.fields()[*after].type);
}

void survey_values(const std::string& topic, const TopicSample& sample, Draft& draft) {
    const MessageParts& values = sample.values;
    if (values.present.empty()) throw Error(fmt::format("the topic \"{}\" has no record to learn from yet", topic));
    if (are_mostly_objects(values.present)) {
        JsonSurvey survey(draft, values.present, sample.keys.present.size() == sample.keys.bodies.size());
        survey.add(values.present);
        return survey.conclude();
    }
    if (values.are_all([](std::string_view value) {
            return value.size() >= 5 && value.starts_with({"\0\0", 2}) && value.size() != 8;
        })) {
        throw Error(fmt::format(
            "the messages of \"{}\" start with the id of a schema; give its registry with `--registry URL`", topic));
    }
    draft.source.format.type = values.are_all(row::is_utf8) ? "text" : "bytes";
    draft.set_schema(*format::own_schema(draft.source.format, {topic, false}));
    draft.notes.emplace_back("The values are not JSON objects, so each is one field. Another `format` may split them.");
}

/// Reads the sample as the job will.
void try_out_messages(const std::string& topic, const TopicSample& sample, Draft& draft) {
    const auto header = [&](std::size_t message, std::string_view name) {
        return kafka::last_header(sample.headers[message], name);
    };
    io::MessageDecoding decoding(draft.source, io::MessageFormats(draft.source, topic), 1);
    const io::DecodedMessages decoded = decoding.decode(0, {sample.keys.bodies, sample.keys.nulls, nullptr, header},
                                                        {sample.values.bodies, sample.values.nulls, nullptr, header});
    draft.count(decoded.good_records({}));
    for (const format::BadMessage& bad : decoded.bad) {
        const auto [partition, offset] = sample.places[bad.message];
        draft.count_bad(fmt::format("partition {}, offset {}", partition, offset), bad.reason);
    }
}

}  // namespace

Draft draft_for_topic(const std::string& address, const std::string& registry, const kafka::Properties& properties) {
    const kafka::Topic topic = kafka::Topic::at(address, properties);
    Draft draft;
    draft.source.addresses = {address};
    draft.source.properties = properties;
    draft.registry = registry;
    const TopicSample sample(fetch_sample(topic, draft.is_whole));
    registry.empty() ? survey_values(topic.name, sample, draft) : survey_registered(topic.name, sample, draft);

    io::Wrapping& wrapping = draft.source.wrapping;
    wrapping.key_format = io::implied_key_format(std::nullopt, draft.source.format, topic.name);
    if (!wrapping.key_format->registry) wrapping.key_format->type = likely_key_format(sample.keys);
    wrapping.key_type = *format::own_schema(*wrapping.key_format, {topic.name, true});
    if (!sample.places.empty()) try_out_messages(topic.name, sample, draft);
    return draft;
}

}  // namespace keyline::cli::init
