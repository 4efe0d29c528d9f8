#include "job/regroup.hpp"
#include "job/steps/steps.hpp"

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

std::unique_ptr<Step> make_key_by(const StepSite& site) { return std::make_unique<KeyBy>(site); }

}  // namespace keyline::job
