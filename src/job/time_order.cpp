#include "job/time_order.hpp"

#include "dataflow/graph.hpp"
#include "job/flow/packing.hpp"

namespace keyline::job {
namespace {

class TimeOrder final : public Step {
public:
    TimeOrder(const Shape& input, std::string name) : name_(std::move(name)), packing_(input, true) { shape_ = input; }

    Needs needs(const Needs& later) const override { return later.ordered ? packing_.needs() : later; }

    Flow build(const Wiring& wiring) const override {
        if (!wiring.later.ordered || wiring.input().sorted_by) return wiring.input();
        const detail::NodeId packed =
            add_stateless(wiring.graph, wiring.input().node, name_ + ".pack", false,
                          [this](Batch& batch, Produced& out) { out.values = packed_rows(packing_.pack(batch)); });
        const Description shown{.kind = Description::Kind::waiting};
        const detail::NodeId sorted = detail::add_sorted_by_time(
            wiring.graph, packed,
            {.name = name_, .definition = packing_.type().to_string(), .description = shown.encode()});
        const auto apply = [this, outlet = Outlet(shape_, wiring.later), part = packing_.part_for(wiring.later)](
                               PackedRows& rows, Batch& batch, Produced& out) {
            batch.key = shape_.mixed_keys ? row::all_null(row::Type(), batch.size) : nullptr;
            packing_.unpack(std::move(rows.parts[0]), part, batch);
            outlet.emit(batch, out, batch.key);
        };
        const detail::NodeId last =
            add_unpacking(wiring.graph, sorted, name_ + ".unpack", shape_.key.has_value(), apply);
        wiring.graph.nodes[last].ends_delay = true;
        return {.node = last, .sorted_by = sorted};
    }

private:
    std::string name_;
    RecordPacking packing_;
};

}  // namespace

bool can_be_sorted(const Shape& shape) {
    return shape.is_merged && shape.has_time() && !shape.table && shape.stalled == nullptr;
}

std::unique_ptr<Step> make_time_order(const Shape& input, std::string name) {
    return std::make_unique<TimeOrder>(input, std::move(name));
}

}  // namespace keyline::job
