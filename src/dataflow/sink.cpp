#include "dataflow/graph.hpp"

namespace keyline::dataflow {
namespace {

class Writer final : public Operator {
public:
    explicit Writer(const Setup& setup) : setup_(setup) {}

    Task<> process(Batch& batch, Next next) override {
        if (batch.size != 0) {
            co_await setup_.sink->write(setup_.shard, static_cast<const TextColumn&>(*batch.values).text.joined());
            Counts::add(setup_.counts.records_out, batch.size);
        }
        if (batch.marker) co_await pass_marker(*setup_.sink, *setup_.part, *batch.marker, setup_.shard);
        co_await next.push(batch);
    }

private:
    Setup setup_;
};

}  // namespace

Task<> pass_marker(Sink& sink, Part& part, Marker marker, runtime::Shard& shard) {
    if (marker.epoch != 0 || marker.is_last) co_await sink.flush(shard);
    if (marker.is_last) co_await sink.finish(shard);
    if (marker.epoch != 0) part.saved = sink.save();
}

NodeId add_sink(Graph& graph, NodeId input, std::string name, std::string definition, decltype(Node::make_sink) make) {
    return add_node(graph, {.name = std::move(name),
                            .inputs = {input},
                            .placement = Placement::one_shard,
                            .make = [](const Setup& setup) { return std::make_unique<Writer>(setup); },
                            .make_sink = std::move(make),
                            .role = Role::sink,
                            .definition = std::move(definition)});
}

}  // namespace keyline::dataflow
