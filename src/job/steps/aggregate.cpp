#include "job/steps/aggregate_forms.hpp"
#include "job/steps/steps.hpp"
#include "job/table_logic.hpp"

namespace keyline::job {
namespace {

/// An aggregate with no window: a table that every record changes.
class RunningAggregate final : public Step {
public:
    explicit RunningAggregate(const StepSite& site)
        : rejects_(site.rejects),
          aggregates_(site, site.input.variables),
          state_(aggregates_.state(AggregateForm::running)),
          ttl_(site.ttl()) {
        shape_ = table_of(aggregates_, ttl_.has_value());
        shape_.table->ever_changing = aggregates_.counts();
    }

    Needs needs(const Needs& later) const override {
        Needs needs = aggregates_.running_needs(later);
        needs.ordered = !aggregates_.settles(later) || aggregates_.aggregation().depends_on_order();
        return needs;
    }

    Flow build(const Wiring& wiring) const override {
        if (aggregates_.settles(wiring.later))
            return {.node = aggregates_.add_window(wiring, {}, shape_), .settled = true};
        aggregates_.warn_if_interleaved(wiring);
        return {add_stateful(wiring.graph, aggregates_.add_arguments(wiring, aggregates_.variables_for(wiring.later)),
                             aggregates_.name(), running_logic(aggregates_, *state_, shape_, wiring.later, rejects_),
                             aggregates_.spec_of(state_), shape_.key_type(), ttl_)};
    }

private:
    bool rejects_;
    Aggregates aggregates_;
    std::shared_ptr<const AggregateState> state_;
    std::optional<detail::TimeToLive> ttl_;
};

}  // namespace

Shape table_of(const Aggregates& aggregates, bool expires) {
    Shape shape = aggregates.input();
    shape.value = aggregates.aggregation().type();
    shape.key = shape.key_type();
    shape.table = TableShape{.deletes = expires};
    // An expiry has a time, but no record to take the other variables from.
    if (expires) std::erase_if(shape.variables, [](const std::string& name) { return name != "time"; });
    return shape;
}

std::unique_ptr<Step> make_aggregate(const StepSite& site) {
    const YamlNode* const window = site.entries.find("window");
    const YamlNode* const until = site.entries.find("until");
    if (const YamlNode* const emit = site.entries.find("emit"); emit != nullptr && window == nullptr) {
        emit->refuse_name("`emit` says when a window gives its results, and this step has no `window`",
                          "remove it; `- updates` after this step gives each new row");
    }
    if (until != nullptr && window != nullptr) {
        until->refuse_name("an `aggregate` has either `until` or a `window`",
                           "to give up on a key after a while, use `ttl`; to keep some results, add a `filter`");
    }
    if (const YamlNode* const option = window != nullptr ? window : until; option != nullptr && site.input.table) {
        option->refuse_name("`" + option->name + "` needs a stream, but this step gets a table whose rows change",
                            "before it and any `key_by`, add `- updates` for every new row, or `- changes` for "
                            "deletions too");
    }
    if (window != nullptr) return make_windowed_aggregate(site);
    if (until != nullptr) return make_aggregate_until(site, *until);
    if (site.input.table) return make_aggregate_of_table(site);
    return std::make_unique<RunningAggregate>(site);
}

}  // namespace keyline::job
