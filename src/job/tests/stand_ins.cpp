#include "job/tests/stand_ins.hpp"

#include "dataflow/graph.hpp"
#include "row/column.hpp"

namespace keyline::job {
namespace {

class Keeping final : public dataflow::Operator {
public:
    Keeping(KeptSink& sink, io::Envelope envelope) : sink_(sink), envelope_(envelope) {}

    runtime::Task<> process(dataflow::Batch& batch, dataflow::Next next) override {
        if (batch.size != 0) keep(batch);
        co_await next.push(batch);
    }

private:
    void keep(const Records& records) {
        const std::vector<row::VectorPtr>& values = row::RowColumn::in(records.values).vectors;
        std::vector vectors{io::seal_envelope(values.front(), envelope_)};
        auto further = values.begin();
        for (const row::Field& part : std::span(sink_.parts).subspan(1)) {
            vectors.push_back(part.name == "$key" ? row::RowColumn::in(records.keys).vectors.front() : *++further);
        }
        for (std::size_t row = 0; row < records.size; ++row) sink_.records.push_back({vectors, row});
    }

    KeptSink& sink_;
    io::Envelope envelope_;
};

}  // namespace

detail::NodeId StandIns::add_source(detail::Graph& graph, const io::SourceSpec& spec, const Shape& shape) {
    return sources.emplace_back(spec, shape).add_to(graph);
}

detail::NodeId StandIns::add_sink(detail::Graph& graph, detail::NodeId input, const io::SinkSpec& spec,
                                  const Shape& shape, std::vector<row::Field> further) {
    const io::Envelope envelope = spec.wrapping.envelope;
    KeptSink& sink = sinks[spec.name] = {std::move(further), shape.sources.size() > 1};
    if (spec.wrapping.key_type.kind() != row::Kind::null) {
        sink.parts.insert(sink.parts.begin(), {"$key", spec.wrapping.key_type});
    }
    sink.parts.insert(sink.parts.begin(), {"$value", io::envelope_type(spec.type, envelope)});
    return dataflow::add_node(
        graph, {.name = spec.name,
                .inputs = {input},
                .placement = dataflow::Placement::one_shard,
                .make = [&sink, envelope](const auto&) { return std::make_unique<Keeping>(sink, envelope); }});
}

}  // namespace keyline::job
