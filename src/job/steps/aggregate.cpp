#include "job/aggregate/forms.hpp"
#include "job/aggregate/table_logic.hpp"
#include "job/verb.hpp"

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

constexpr Option window_options[] = {
    {"tumble", Holds::duration, "the size of windows that follow one another"},
    {"hop", Holds::duration, "the size of windows that overlap"},
    {"session", Holds::duration, "how far apart the records of one session may be"},
    {"trailing", Holds::duration, "how far back from each record its window reaches"},
    {"count", Holds::text, "how many records a window has"},
    {"every", Holds::text, "how far apart windows start: a duration for `hop`, a number of records for `count`"},
    {"zone", Holds::zone, "the time zone whose midnights start windows of whole days"},
};

constexpr Option aggregate_options[] = {
    {"window", Holds::options, "the windows to aggregate over", false, window_options},
    choice("emit", "when a window gives results: once at its `close`, or as a table of `updates`", "close updates"),
    {"until", Holds::expression, "the condition on the result at which a key gives its only one"},
    ttl_option,
    id_option,
};

}  // namespace

Shape table_of(const Aggregates& aggregates, bool expires) {
    Shape shape = results_of(aggregates, aggregates.input().variables);
    shape.table = TableShape{.deletes = expires};
    if (expires) shape.keep_only_time();
    return shape;
}

extern constexpr Verb aggregate_verb{
    .argument = {"aggregate", Holds::expressions, "the fields to compute for each key"},
    .options = aggregate_options,
    .make = make_aggregate,
    .takes_regrouped = true,
    .lesson =
        {
            .summary = "sums up the records of each key, or of each key and window",
            .details =
                "It gives a table, which `final`, `updates` or `changes` turns into a stream. With `window` or `until` "
                "it gives a stream. `keyline help aggregates` lists what it can compute.",
            .source = "schema: {lot: string, price: int, at: timestamp}\nkey: lot\ntime: at",
            .steps = R"(- aggregate:
    lot: $key
    hour: $window_start
    best: max(price)
  window: {tumble: 1h})",
            .given = R"({"lot":"vase","price":10,"at":"2026-03-01 09:10"}
{"lot":"vase","price":12,"at":"2026-03-01 09:50"}
{"lot":"vase","price":15,"at":"2026-03-01 10:05"})",
            .written = R"({"lot":"vase","hour":"2026-03-01T09:00:00Z","best":12}
{"lot":"vase","hour":"2026-03-01T10:00:00Z","best":15})",
        },
};

}  // namespace keyline::job
