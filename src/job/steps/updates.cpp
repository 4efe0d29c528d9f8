#include "job/tables/fixed_table.hpp"
#include "job/verb.hpp"

namespace keyline::job {
namespace {

class Updates final : public Step {
public:
    explicit Updates(const StepSite& site) : name_(site.name) {
        site.need_table();
        if (site.input.table->deletes) {
            site.argument.refuse_name(
                "`updates` cannot show deletions, and a `filter`, a `ttl`, a `join` or the input may delete this "
                "table's rows",
                "use `changes`, which shows them, or `final`; or move a `filter` after `updates`");
        }
        compares_ = site.input.table->ever_changing.empty();
        shape_ = site.input;
        shape_.table.reset();
    }

    Needs needs(const Needs& later) const override {
        Needs needs = compares_ ? Needs::whole_value() : Needs();
        needs.before = compares_;
        needs.each_change = true;
        return needs.add(later.uses);
    }

    Flow build(const Wiring& wiring) const override {
        const Outlet outlet(shape_, {.uses = wiring.later.uses});
        const auto apply = [this, outlet](Batch& batch, Produced& out) {
            if (!compares_ && !batch.slots[is_absent_slot]) return outlet.emit(batch, out);
            if (!compares_) return outlet.emit(batch, batch.present_rows(), out);
            Array<std::uint8_t> changed;
            changed.append(batch.slots[was_absent_slot]->values<std::uint8_t>());
            mark_differences(*batch.slots[before_slot], *batch.slots[value_slot], changed);
            // A row that has been set aside may come as a deletion, for the sake of another reader of the table.
            if (const row::VectorPtr& absent = batch.slots[is_absent_slot]) {
                for (const std::uint32_t row : rows_where(absent->values<std::uint8_t>())) changed[row] = 0;
            }
            outlet.emit(batch, rows_where(changed), out);
        };
        return {add_stateless(wiring.graph, wiring.input().node, name_, false, apply)};
    }

private:
    std::string name_;
    bool compares_ = true;
};

std::unique_ptr<Step> make_updates(const StepSite& site) {
    if (site.input.table && site.input.table->is_fixed) return make_stream_of(site.input, site.name);
    return std::make_unique<Updates>(site);
}

}  // namespace

extern constexpr Verb updates_verb{
    .argument = {"updates", Holds::nothing, "a table as a stream of its new rows"},
    .make = make_updates,
    .fixed_table = Verb::as_table,
    .lesson =
        {
            .summary = "turns a table into a stream of its new rows",
            .details = "A table that can delete rows is refused: use `changes` for it.",
            .source = bids::source,
            .steps = "- aggregate: {best: max(price)}\n- updates",
            .given = bids::three,
            .written = R"({"best":10}
{"best":12})",
        },
};

}  // namespace keyline::job
