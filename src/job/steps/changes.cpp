#include "job/steps/changes.hpp"

#include "io/envelope.hpp"
#include "job/flow/step.hpp"
#include "job/verb.hpp"

namespace keyline::job {
namespace {

using row::VectorPtr;
using Flags = std::span<const std::uint8_t>;

VectorPtr null_where(Flags absent, const VectorPtr& rows) {
    const RowList nulls = rows_where(absent);
    if (nulls.empty()) return rows;
    RowList picks = all_rows(rows->size());
    for (const std::uint32_t row : nulls) picks[row] = rows->size();
    return row::take(*row::concatenate(std::array{rows, row::all_null(rows->type(), 1)}), picks);
}

class Changes final : public Step {
public:
    Changes(const Shape& table, std::string name) : name_(std::move(name)) {
        compares_ = table.table->ever_changing.empty();
        shape_ = table;
        shape_.table.reset();
        shape_.value = io::change_type(table.value);
    }

    Needs needs(const Needs& later) const override {
        Needs needs = later.without_value().add(Needs::whole_value());
        // The old row of the change after a bad one is bad too, so a deletion that came then would not show.
        needs.before = needs.each_change = needs.takes_rows_out = true;
        return needs;
    }

    Flow build(const Wiring& wiring) const override {
        const auto apply = [this, outlet = Outlet(shape_, {.uses = wiring.later.uses})](Batch& batch, Produced& out) {
            RowList changed = describe(batch);
            outlet.emit(batch, std::move(changed), out);
        };
        return {add_stateless(wiring.graph, wiring.input().node, name_, false, apply)};
    }

private:
    /// Replaces the values by `{op, before, after}`, and gives the rows in which something has changed.
    RowList describe(Batch& batch) const {
        const VectorPtr deletions = batch.slots[is_absent_slot] ? batch.slots[is_absent_slot] : falses(batch.size);
        const Flags was_absent = batch.slots[was_absent_slot]->values<std::uint8_t>();
        const Flags is_absent = deletions->values<std::uint8_t>();
        const VectorPtr before = null_where(was_absent, batch.slots[before_slot]);
        const VectorPtr after = null_where(is_absent, batch.slots[value_slot]);
        const auto ops = std::make_shared<row::Vector>(row::Type(row::Kind::string), batch.size);
        Array<std::uint8_t> changed(batch.size);
        for (std::size_t row = 0; row < batch.size; ++row) {
            ops->values<std::string_view>()[row] = was_absent[row] != 0 ? "c" : is_absent[row] != 0 ? "d" : "u";
            changed[row] = was_absent[row] != is_absent[row] || (!compares_ && is_absent[row] == 0) ? 1 : 0;
        }
        if (compares_) mark_differences(*before, *after, changed);
        batch.slots[value_slot] = row::make_record(shape_.value, batch.size, {ops, before, after});
        return rows_where(changed);
    }

    std::string name_;
    bool compares_ = true;
};

std::unique_ptr<Step> make_changes(const StepSite& site) {
    site.need_table();
    return make_changes_of(site.input, site.name);
}

}  // namespace

std::unique_ptr<Step> make_changes_of(const Shape& table, std::string name) {
    return std::make_unique<Changes>(table, std::move(name));
}

extern constexpr Verb changes_verb{
    .argument = {"changes", Holds::nothing, "a table as a stream of `{op, before, after}`"},
    .make = make_changes,
    .fixed_table = Verb::as_table,
    .lesson =
        {
            .summary = "turns a table into a stream of its changes, deletions included",
            .details = "`op` is `c` for a key's first row, `u` for an update and `d` for a deletion.",
            .source = bids::source,
            .steps = "- aggregate: {best: max(price)}\n- changes",
            .given = bids::three,
            .written = R"({"op":"c","before":null,"after":{"best":10}}
{"op":"u","before":{"best":10},"after":{"best":12}})",
        },
};

}  // namespace keyline::job
