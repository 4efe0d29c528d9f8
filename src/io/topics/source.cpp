#include "connector/kafka/reader.hpp"
#include "dataflow/graph.hpp"
#include "format/registry.hpp"
#include "io/messages.hpp"
#include "io/registry/schema_fetcher.hpp"
#include "io/topics/headers.hpp"
#include "io/topics/topics.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::io {
namespace {

namespace kafka = connector::kafka;

/// The messages of a piece, part by part.
struct Unpacked {
    Unpacked(std::string_view bytes, std::size_t size)
        : keys(size), values(size), headers(size), null_keys(size), null_values(size) {
        for (std::size_t row = 0; row < size; ++row) {
            const kafka::Message message = kafka::Message::read(bytes);
            keys[row] = message.key.value_or("");
            values[row] = message.value.value_or("");
            headers[row] = message.headers;
            null_keys[row] = message.key ? 0 : 1;
            null_values[row] = message.value ? 0 : 1;
        }
    }

    kafka::MaybeBytes header(std::size_t row, std::string_view name) const {
        return kafka::last_header(headers[row], name);
    }

    Array<std::string_view> keys;
    Array<std::string_view> values;
    Array<std::string_view> headers;
    Array<std::uint8_t> null_keys;
    Array<std::uint8_t> null_values;
};

Array<Micros> times_of(const kafka::Fetched& fetched, std::vector<format::BadMessage>& bad) {
    Array<Micros> times(fetched.size());
    for (std::uint32_t row = 0; row < times.size(); ++row) {
        if (fetched.times[row] != -1 && !__builtin_mul_overflow(fetched.times[row], 1000, &times[row])) continue;
        times[row] = 0;
        bad.push_back(
            {.message = row, .reason = "the message has no usable timestamp", .help = "give the source a `time`"});
    }
    return times;
}

/// Those that belong to the format. If they were passed on, they would name the wrong schema for what a sink encodes.
std::vector<std::string_view> id_headers_of(const SourceSpec& spec) {
    std::vector<std::string_view> names;
    if (spec.format.registry) names.push_back(format::value_id_header);
    if (spec.wrapping.key_format.value_or(spec.format).registry) names.push_back(format::key_id_header);
    return names;
}

class TopicDecoding final : public kafka::PieceDecoding {
public:
    TopicDecoding(const SourceSpec& spec, const MessageFormats& formats, std::size_t shards)
        : spec_(spec),
          topic_(topic_of(spec.addresses.front())),
          id_headers_(id_headers_of(spec)),
          messages_(spec, formats, shards) {}

    runtime::Task<> prepare(runtime::Shard& shard, const std::vector<kafka::Fetched>& pieces) override {
        if (id_headers_.empty()) co_return;
        format::Wants wants;
        for (const kafka::Fetched& piece : pieces) {
            const Unpacked parts(stored::view(piece.messages), piece.size());
            const auto header = [&parts](std::size_t row, std::string_view name) { return parts.header(row, name); };
            wants.merge(messages_.wants({parts.keys, parts.null_keys, {}, header},
                                        {parts.values, parts.null_values, {}, header}));
        }
        co_await fetcher_.fetch(shard, wants);
    }

    std::shared_ptr<kafka::Piece> wrap(kafka::Piece::Parts parts) override {
        if (parts.news.holders->size() > 1) has_several_partitions_ = true;
        return std::make_shared<MessageChunk>(*this, std::move(parts));
    }
    void report(Summary& summary) const override {
        messages_.report(summary);
        fetcher_.report(summary);
        if (!spec_.claims_total_order || !has_several_partitions_) return;
        summary.warnings.push_back(
            fmt::format("topic \"{}\" has several partitions, so its records are in order only for each key; read it "
                        "as a kl::Topic, whose stream has Order::per_key",
                        topic_));
    }

private:
    class MessageChunk final : public kafka::Piece {
    public:
        MessageChunk(TopicDecoding& source, Parts parts) : Piece(std::move(parts)), source_(source) {}

        Records decode(unsigned shard, std::vector<dataflow::Undecodable>& bad) override {
            kafka::Fetched& fetched = parts_.fetched;
            if (fetched.size() == 0) return {};
            bytes_ = std::make_shared<const Array<char>>(std::move(fetched.messages));
            const Unpacked parts(stored::view(*bytes_), fetched.size());
            const auto header = [&parts](std::size_t row, std::string_view name) { return parts.header(row, name); };
            std::vector<format::BadMessage> timeless;
            Array<Micros> times = source_.spec_.with_times ? times_of(fetched, timeless) : Array<Micros>();

            const DecodedMessages decoded =
                source_.messages_.decode(shard, {parts.keys, parts.null_keys, bytes_, header},
                                         {parts.values, parts.null_values, bytes_, header}, std::move(timeless));
            for (const format::BadMessage& one : decoded.bad)
                bad.push_back(undecodable(one, parts.values[one.message]));
            return decoded.good_records(variables(parts), std::move(times));
        }

        dataflow::Origin origin(std::uint32_t index) override {
            if (!found_) found_.emplace(stored::view(*bytes_), parts_.fetched.size());
            return {.position = fmt::format("topic {}, partition {}, offset {}", source_.topic_,
                                            parts_.fetched.partition, parts_.fetched.offsets[index]),
                    .text = std::string(found_->values[index])};
        }

    private:
        std::vector<row::VectorPtr> variables(const Unpacked& parts) const {
            const SourceSpec& spec = source_.spec_;
            const kafka::Fetched& fetched = parts_.fetched;
            const auto integers = [&](bool is_wanted) {
                return is_wanted ? std::make_shared<row::Vector>(row::Type(row::Kind::integer), fetched.size())
                                 : nullptr;
            };
            const auto offsets = integers(spec.with_offsets);
            const auto partitions = integers(spec.with_partitions);
            if (offsets) std::ranges::copy(fetched.offsets, offsets->values<std::int64_t>().begin());
            if (partitions) std::ranges::fill(partitions->values<std::int64_t>(), fetched.partition);
            return {offsets, partitions,
                    spec.with_headers ? headers_as_json(parts.headers, source_.id_headers_) : nullptr};
        }

        TopicDecoding& source_;
        std::shared_ptr<const Array<char>> bytes_;
        std::optional<Unpacked> found_;
    };

    const SourceSpec spec_;
    const std::string topic_;
    const std::vector<std::string_view> id_headers_;  // Empty unless a format has a registry.
    MessageDecoding messages_;
    SchemaFetcher fetcher_;
    std::atomic<bool> has_several_partitions_ = false;
};

}  // namespace

detail::NodeId add_topic_source(detail::Graph& graph, const SourceSpec& spec) {
    if (spec.addresses.size() > 1) throw Error("a source reads one topic; make a source for each, and merge those");
    const kafka::ReaderSpec reader{kafka::Topic::at(spec.addresses.front(), spec.properties), spec.range, spec.idle,
                                   "keyline-" + graph.name};
    const auto make = [spec, reader,
                       formats = MessageFormats(spec, reader.topic.name)](const dataflow::SourceSetup& setup) {
        return kafka::make_reader(reader, setup, std::make_unique<TopicDecoding>(spec, formats, setup.shards.size()));
    };
    return dataflow::add_node(
        graph, {.name = spec.name,
                .source = {.make = make,
                           .supply = spec.range.ends ? dataflow::Supply::fixed : dataflow::Supply::endless,
                           .has_partitions = true},
                .connection = reader.topic,
                .role = dataflow::Role::source,
                .definition = std::string(topic_definition) + reader.topic.name});
}

}  // namespace keyline::io
