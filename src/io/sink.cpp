#include "connector/file_sink.hpp"
#include "dataflow/graph.hpp"
#include "io/text/lines.hpp"
#include "io/text/tcp.hpp"
#include "io/topics/topics.hpp"

namespace keyline::io {
namespace {

/// Runs wherever the records are, so that only their bytes travel to the shard that writes.
class Encode final : public detail::Logic {
public:
    explicit Encode(TextEncoding encoding) : encoding_(std::move(encoding)) {}

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        auto column = std::make_unique<dataflow::TextColumn>();
        column->text.bytes().reserve(in.size * (bytes_per_row_ + 8));
        encoding_.encode(in, column->text, out.failures);
        bytes_per_row_ = std::min<std::size_t>(column->text.joined().size() / in.size, 1024);
        in.keys = nullptr;
        in.times.clear();
        if (out.failures.empty()) {
            out.values = std::move(column);
        } else {
            in.values = std::move(column);  // The core leaves out the rows that failed.
        }
    }

private:
    TextEncoding encoding_;
    std::size_t bytes_per_row_ = 0;
};

}  // namespace

detail::NodeId add_sink(detail::Graph& graph, detail::NodeId input, const SinkSpec& spec) {
    check_address(spec.address);
    if (connector::kafka::Topic::is_address(spec.address)) return add_topic_sink(graph, input, spec);
    const TextEncoding encoding(spec);
    const detail::NodeId encoded =
        detail::add_transform(graph, input, {spec.name, [=] { return std::make_unique<Encode>(encoding); }});
    const connector::FileSinkSpec file{.path = spec.address,
                                       .header = encoding.header(),
                                       .writer = encoding.writer(),
                                       .has_lines = has_lines(spec.format, spec.wrapping)};
    // Lines of another format, or under another header, would make nonsense of what has been written.
    std::string definition = spec.format.type;
    if (!file.header.empty()) definition += ' ' + file.writer->definition();
    if (const auto& keys = spec.wrapping.key_format) definition.insert(0, keys->type + spec.wrapping.key_separator);
    if (spec.wrapping.envelope == Envelope::debezium) definition += " of Debezium's events";
    if (is_tcp(spec.address)) return add_tcp_sink(graph, encoded, spec, definition, file.header);
    return dataflow::add_sink(
        graph, encoded, spec.name, std::move(definition),
        [file](const dataflow::SinkSetup& setup) { return connector::make_file_sink(file, setup); });
}

void check_formats(const SinkSpec& spec) {
    if (const std::string topic = topic_of(spec.address); topic.empty()) {
        const TextEncoding checked(spec);
    } else {
        const MessageEncoding checked(spec, topic);
    }
}

}  // namespace keyline::io
