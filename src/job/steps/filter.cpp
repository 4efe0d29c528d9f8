#include "job/flow/live_rows.hpp"
#include "job/flow/step.hpp"
#include "job/verb.hpp"

namespace keyline::job {
namespace {

class Filter final : public Step, public RowMapping {
public:
    explicit Filter(const StepSite& site)
        : name_(site.name), rejects_(site.rejects), condition_(Formula::single(site.argument, site.input)) {
        condition_.convert(0, row::Type(row::Kind::boolean), "a filter's condition");
        shape_ = site.input;
        if (shape_.table) shape_.table->deletes = true;
    }

    Needs needs(const Needs& later) const override {
        // A row that fails on the way is a reject, even if a later one replaces it.
        return Needs{.each_change = rejects_ && condition_.can_fail()}.add(later).add(condition_.uses());
    }

    Flow build(const Wiring& wiring) const override {
        const auto apply = [this, outlet = Outlet(shape_, wiring.later)](Batch& batch, Produced& out) {
            if (!shape_.table) {
                // A null condition holds a zero, so it is not kept.
                const row::VectorPtr holds = condition_.evaluate(batch, out.failures);
                return outlet.emit(batch, rows_where(holds->values<std::uint8_t>()), out);
            }
            Failures reported_when_new;
            batch.slots[is_absent_slot] = absent(batch, value_slot, is_absent_slot, out.failures);
            if (outlet.carries(before_slot)) {
                batch.slots[was_absent_slot] = absent(batch, before_slot, was_absent_slot, reported_when_new);
            }
            outlet.emit_computed(batch, out);
        };
        return {add_stateless(wiring.graph, wiring.input().node, name_, false, apply), wiring.input().settled};
    }

    row::VectorPtr map_row(const Batch& batch, Failures& failures) const override {
        const bool holds = condition_.evaluate(batch, failures)->values<std::uint8_t>().front() != 0;
        return holds ? batch.slots[value_slot] : nullptr;
    }

private:
    /// Where a table's row is absent already, or does not match.
    row::VectorPtr absent(const Batch& batch, Slot row, Slot already, Failures& failures) const {
        const row::VectorPtr holds = condition_.evaluate_row(batch, row, failures);
        const row::VectorPtr earlier = batch.slots[already] ? batch.slots[already] : falses(batch.size);
        const auto was_absent = earlier->values<std::uint8_t>();
        const auto matches = holds->values<std::uint8_t>();
        return flags_where(batch.size, [=](std::size_t i) { return (was_absent[i] | (matches[i] ^ 1U)) != 0; });
    }

    std::string name_;
    bool rejects_;
    Formula condition_;
};

}  // namespace

extern constexpr Verb filter_verb{
    .argument = {"filter", Holds::expression, "the condition that records must meet"},
    .make = make_step<Filter>,
    .fixed_table = Verb::as_either,
    .lesson =
        {
            .summary = "keeps the records for which a condition is true",
            .details = "Null counts as false. On a table, a row that stops matching is deleted.",
            .source = bids::source,
            .steps = "- filter: lot = 'vase' and price > 10",
            .given = bids::three,
            .written = R"({"lot":"vase","price":12})",
        },
};

}  // namespace keyline::job
