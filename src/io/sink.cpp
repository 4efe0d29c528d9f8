#include "connector/file_sink.hpp"
#include "dataflow/graph.hpp"
#include "io/endpoints.hpp"
#include "row/column.hpp"

namespace keyline::io {
namespace {

/// Runs wherever the records are, so that only their bytes travel to the shard that writes.
class Encode final : public detail::Logic {
public:
    explicit Encode(std::shared_ptr<const format::Writer> writer) : writer_(std::move(writer)) {}

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        auto column = std::make_unique<dataflow::TextColumn>();
        column->text.bytes().reserve(in.size * (bytes_per_row_ + 8));
        writer_->encode(*row::RowColumn::in(in.values).vectors.front(), column->text, out.failures);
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
    std::shared_ptr<const format::Writer> writer_;
    std::size_t bytes_per_row_ = 0;
};

}  // namespace

detail::NodeId add_sink(detail::Graph& graph, detail::NodeId input, const SinkSpec& spec) {
    check_address(spec.address);
    const std::shared_ptr<const format::Writer> writer = format::make_writer(spec.format, spec.type);
    const detail::NodeId encoded =
        detail::add_transform(graph, input, {spec.name, [=] { return std::make_unique<Encode>(writer); }});
    const connector::FileSinkSpec file{spec.address, writer->header()};
    // Lines of another format, or under another header, would make nonsense of what has been written.
    std::string definition = spec.format.type;
    if (!file.header.empty()) definition.append(1, ' ').append(file.header, 0, file.header.find_first_of("\r\n"));
    return dataflow::add_sink(
        graph, encoded, spec.name, std::move(definition),
        [file](const dataflow::SinkSetup& setup) { return connector::make_file_sink(file, setup); });
}

}  // namespace keyline::io
