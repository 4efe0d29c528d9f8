#include "connector/kafka/messages.hpp"
#include "connector/kafka/writer.hpp"
#include "dataflow/graph.hpp"
#include "io/messages.hpp"
#include "io/topics/headers.hpp"
#include "io/topics/topics.hpp"
#include "row/column.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <tuple>

namespace keyline::io {
namespace {

namespace kafka = connector::kafka;

std::vector<kafka::Output> outputs_of(const detail::Graph& graph) {
    std::vector<kafka::Output> outputs;
    for (const dataflow::Node& node : graph.nodes) {
        const auto* const topic = std::any_cast<kafka::Topic>(&node.connection);
        if (topic != nullptr && node.make_sink) outputs.push_back({node.name, *topic});
    }
    return outputs;
}

/// Rejects have no properties of their own. They share the sinks', or else log in as a source of that cluster does.
kafka::Properties login_for(const detail::Graph& graph, const std::string& brokers) {
    for (const dataflow::Node& node : graph.nodes) {
        const auto* const topic = std::any_cast<kafka::Topic>(&node.connection);
        if (topic == nullptr || topic->brokers != brokers) continue;
        kafka::Properties login = topic->properties;
        std::erase_if(login, [](const auto& property) {
            const std::string& name = property.first;
            return name != "security.protocol" && name.find("ssl.") == std::string::npos &&
                   name.find("sasl.") == std::string::npos;
        });
        return login;
    }
    return {};
}

/// The largest message depends on the properties of all the job's sinks, so it is known only once the sink is made.
using SizeLimit = std::shared_ptr<std::atomic<std::size_t>>;

/// Runs wherever the records are, so that only their bytes travel to the shard that writes.
class EncodeMessages final : public detail::Logic {
public:
    EncodeMessages(MessageEncoding encoding, bool with_headers, SizeLimit largest)
        : encoding_(std::move(encoding)), with_headers_(with_headers), largest_(std::move(largest)) {}

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        const EncodedMessages encoded = encoding_.encode(in, out.failures);
        const ByteRows headers =
            with_headers_ ? as_headers(*row::RowColumn::in(in.values).vectors[1], out.failures) : ByteRows();
        auto column = std::make_unique<dataflow::TextColumn>();
        ByteRows& messages = column->text;
        messages.bytes().reserve(encoded.keys.joined().size() + encoded.values.joined().size() +
                                 in.size * framing_bytes);
        const std::size_t largest = *largest_;
        for (std::uint32_t row = 0; row < in.size; ++row) {
            const std::size_t before = messages.bytes().size();
            kafka::Message{encoded.null_keys[row] != 0 ? std::nullopt : kafka::MaybeBytes(encoded.keys[row]),
                           encoded.null_values[row] != 0 ? std::nullopt : kafka::MaybeBytes(encoded.values[row]),
                           with_headers_ ? headers[row] : std::string_view()}
                .write(messages.bytes());
            messages.end_row();
            if (const std::size_t size = messages.bytes().size() - before; size > largest) [[unlikely]] {
                out.failures.push_back(
                    {row,
                     fmt::format(
                         "its message would take {} bytes, more than the Kafka property `message.max.bytes` allows",
                         size)});
            }
        }
        std::ranges::sort(out.failures, {},
                          [](const Failure& failure) { return std::tie(failure.row, failure.reason); });
        out.failures.erase(std::ranges::unique(out.failures, {}, &Failure::row).begin(), out.failures.end());
        in.keys = nullptr;
        in.times.clear();
        (out.failures.empty() ? out.values : in.values) =
            std::move(column);  // The core leaves out the rows that failed.
    }

private:
    static constexpr std::size_t framing_bytes = 3 * sizeof(std::uint32_t);

    MessageEncoding encoding_;
    bool with_headers_;
    SizeLimit largest_;
};

}  // namespace

detail::NodeId add_topic_sink(detail::Graph& graph, detail::NodeId input, const SinkSpec& spec) {
    const kafka::Topic topic = kafka::Topic::at(spec.address, spec.properties);
    const MessageEncoding encoding(spec, topic.name);
    const auto largest = std::make_shared<std::atomic<std::size_t>>();
    const auto make_encoder = [encoding, with_headers = spec.with_headers, largest] {
        return std::make_unique<EncodeMessages>(encoding, with_headers, largest);
    };
    const auto make_sink = [encoding, name = topic.name, largest](const dataflow::SinkSetup& setup) {
        encoding.open();
        std::unique_ptr<dataflow::Sink> sink = kafka::make_sink(name, false, setup);
        *largest = sink->largest_record();
        return sink;
    };
    const detail::NodeId sink =
        dataflow::add_sink(graph, detail::add_transform(graph, input, {spec.name, make_encoder}), spec.name,
                           std::string(topic_definition) + topic.name, make_sink);
    graph.nodes[sink].connection = topic;
    kafka::shared_connection(outputs_of(graph));
    return sink;
}

TopicUse::TopicUse(const detail::Graph& graph, const std::string& rejects) {
    std::vector<kafka::Output> outputs = outputs_of(graph);
    const auto is_connected = [](const dataflow::Node& node) { return node.connection.has_value(); };
    connections = std::ranges::count_if(graph.nodes, is_connected) - outputs.size();
    if (kafka::Topic::is_address(rejects)) {
        kafka::Topic topic = kafka::Topic::at(rejects);
        if (outputs.empty()) topic.properties = login_for(graph, topic.brokers);
        make_rejects = [name = topic.name](const dataflow::SinkSetup& setup) {
            return kafka::make_sink(name, true, setup);
        };
        outputs.push_back({"rejects", std::move(topic)});
    }
    if (outputs.empty()) return;
    ++connections;
    kafka::shared_connection(outputs);
    make_committer = [outputs](const dataflow::CommitterSetup& setup) { return kafka::make_committer(outputs, setup); };
}

}  // namespace keyline::io
