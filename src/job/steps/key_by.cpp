#include "job/tables/regroup.hpp"
#include "job/verb.hpp"

namespace keyline::job {
namespace {

class KeyBy final : public Step {
public:
    explicit KeyBy(const StepSite& site) : name_(site.name), key_(Formula::of(site.argument, site.input)) {
        shape_ = site.input;
        set_key_of(shape_, site, key_);
    }

    Needs needs(const Needs& later) const override { return needs_for_key(shape_, key_, later); }

    Flow build(const Wiring& wiring) const override {
        if (shape_.table) return add_regrouping(wiring, name_, shape_, key_);
        const auto apply = [this, outlet = Outlet(shape_, wiring.later)](Batch& batch, Produced& out) {
            outlet.emit(batch, out, key_.evaluate(batch, out.failures));
        };
        return {add_stateless(wiring.graph, wiring.input().node, name_, true, apply)};
    }

private:
    std::string name_;
    Formula key_;
};

}  // namespace

extern constexpr Verb key_by_verb{
    .argument = {"key_by", Holds::expression_or_expressions, "the new key"},
    .make = make_step<KeyBy>,
    .lesson =
        {
            .summary = "sets the key, by which later steps group and match records",
            .details = "Null is a group like any other. A table that is given a new key must go on to `aggregate`.",
            .source = bids::source,
            .steps = "- key_by: price >= 10\n- aggregate: {high: $key, bids: count(*)}\n- final",
            .given = bids::three,
            .written = R"({"high":false,"bids":1}
{"high":true,"bids":2})",
        },
};

}  // namespace keyline::job
