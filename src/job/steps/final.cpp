#include "job/tables/settled_rows.hpp"
#include "job/verb.hpp"

namespace keyline::job {
namespace {

class Final final : public Step {
public:
    explicit Final(const StepSite& site) : name_(site.name) {
        site.need_table();
        if (const YamlNode* const source = site.input.endless) {
            site.argument.refuse_name(
                "`final` waits for the end of input, and source `" + source->name + "` never ends",
                "use `updates` or `changes`" + way_to_end(*source));
        }
        shape_ = {.value = site.input.value, .key = site.input.key};
    }

    /// The whole row is kept, so that the state stays good when later steps change.
    Needs needs(const Needs& /*later*/) const override { return Needs::whole_value(); }

    Flow build(const Wiring& wiring) const override {
        const Outlet outlet(shape_, {.uses = wiring.later.uses});
        if (wiring.input().settled) {
            const auto apply = [outlet](Batch& batch, Produced& out) { outlet.emit(batch, batch.present_rows(), out); };
            return {add_stateless(wiring.graph, wiring.input().node, name_, false, apply)};
        }
        return {add_settled_rows(wiring.graph, wiring.input().node, name_, Keeps::last, shape_, outlet)};
    }

private:
    std::string name_;
};

constexpr Option final_options[] = {id_option};

}  // namespace

extern constexpr Verb final_verb{
    .argument = {"final", Holds::nothing, "a table's rows when input ends"},
    .options = final_options,
    .make = make_step<Final>,
    .fixed_table = Verb::as_table,
    .lesson =
        {
            .summary = "gives a table's rows when input ends, once each and in key order",
            .source = bids::by_lot,
            .steps = "- aggregate: {lot: $key, bids: count(*)}\n- final",
            .given = bids::three,
            .written = R"({"lot":"clock","bids":1}
{"lot":"vase","bids":2})",
        },
};

}  // namespace keyline::job
