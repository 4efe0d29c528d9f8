#include "job/tables/fixed_table.hpp"

namespace keyline::job {
namespace {

class NewRows final : public Step {
public:
    NewRows(const Shape& table, std::string name) : name_(std::move(name)) {
        shape_ = table;
        shape_.table.reset();
    }

    Needs needs(const Needs& later) const override {
        return {.uses = later.uses, .each_change = true, .ordered = later.ordered};
    }

    Flow build(const Wiring& wiring) const override {
        const auto apply = [outlet = Outlet(shape_, {.uses = wiring.later.uses})](Batch& batch, Produced& out) {
            outlet.emit(batch, batch.present_rows(), out);
        };
        return {add_stateless(wiring.graph, wiring.input().node, name_, false, apply)};
    }

private:
    std::string name_;
};

}  // namespace

void mark_as_new(Batch& batch, const Outlet& outlet) {
    if (outlet.carries(is_absent_slot)) batch.slots[is_absent_slot] = falses(batch.size);
    if (!outlet.carries(before_slot)) return;
    batch.slots[was_absent_slot] = trues(batch.size);
    batch.slots[before_slot] = batch.slots[value_slot];
}

std::unique_ptr<Step> make_stream_of(const Shape& table, std::string name) {
    return std::make_unique<NewRows>(table, std::move(name));
}

}  // namespace keyline::job
