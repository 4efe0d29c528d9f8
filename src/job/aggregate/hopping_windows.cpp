#include "dataflow/windows/windowing.hpp"
#include "job/aggregate/forms.hpp"
#include "job/aggregate/table_logic.hpp"
#include "row/column.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

/// Tumbling or hopping windows that each give one result.
class ClosingWindows final : public Step {
public:
    ClosingWindows(const StepSite& site, detail::Windows windows)
        : windows_(std::move(windows)), aggregates_(site, window_variables()) {
        shape_ = results_of(aggregates_, window_variables());
        shape_.end_interleaving(site.name);
    }

    Needs needs(const Needs& /*later*/) const override { return aggregates_.closing_needs(); }

    Flow build(const Wiring& wiring) const override { return {aggregates_.add_window(wiring, windows_, shape_)}; }

private:
    detail::Windows windows_;
    Aggregates aggregates_;
};

/// The same windows as a table of running results. Each record goes to each of its windows under a key of that window.
class RunningWindows final : public Step {
public:
    RunningWindows(const StepSite& site, detail::Windows windows)
        : windows_(std::move(windows)),
          rejects_(site.rejects),
          aggregates_(site, variables_after(site.input)),
          state_(aggregates_.state(AggregateForm::running_in_window)) {
        shape_ = window_table_of(aggregates_, variables_after(site.input));
        shape_.table->ever_changing = aggregates_.counts();
    }

    Needs needs(const Needs& later) const override {
        return Needs{.uses = {carried_for(later)}, .ordered = true}.add(aggregates_.aggregation().record_uses());
    }

    Flow build(const Wiring& wiring) const override {
        aggregates_.warn_if_interleaved(wiring);
        const auto label = [key = shape_.key_type()](Records& in, std::span<const Micros> starts,
                                                     std::span<const Micros> ends) {
            Batch batch(in);
            batch.slots[window_start_slot] = numbers(row::Kind::timestamp, starts);
            batch.slots[window_end_slot] = numbers(row::Kind::timestamp, ends);
            in.keys = row::RowColumn::of(window_keys(key, batch.key, batch.slots[window_start_slot]));
            in.values = std::make_unique<row::RowColumn>(std::vector(batch.slots.begin(), batch.slots.end()));
        };
        const detail::NodeId labelled =
            detail::add_window_labels(wiring.graph, aggregates_.add_arguments(wiring, carried_for(wiring.later)),
                                      aggregates_.name() + "/windows", windows_, label);
        detail::StateSpec state = aggregates_.spec_of(state_);
        state.definition += fmt::format(", in windows of {}us every {}us{}{}", windows_.size, windows_.step,
                                        windows_.zone.empty() ? "" : " in ", windows_.zone);
        return {add_stateful(wiring.graph, labelled, aggregates_.name(),
                             running_logic(aggregates_, *state_, shape_, wiring.later, rejects_), std::move(state),
                             shape_.key_type(), lifetime())};
    }

private:
    static std::set<std::string> variables_after(const Shape& input) {
        std::set<std::string> variables = input.variables;
        variables.merge(window_variables());
        return variables;
    }

    std::set<std::string> carried_for(const Needs& later) const {
        return variables_without_window({.variables = aggregates_.variables_for(later)});
    }

    /// A window has closed this long after any of its records. Without a watermark none closes before input ends.
    std::optional<detail::TimeToLive> lifetime() const {
        constexpr Micros greatest_change_of_clocks = Micros{24} * 3600 * 1'000'000;
        if (!shape_.has_watermark) return std::nullopt;
        return {{windows_.size + (windows_.zone.empty() ? 0 : greatest_change_of_clocks)}};
    }

    detail::Windows windows_;
    bool rejects_;
    Aggregates aggregates_;
    std::shared_ptr<const AggregateState> state_;
};

}  // namespace

std::unique_ptr<Step> make_hopping_aggregate(const StepSite& site, const detail::Windows& windows, bool updates) {
    if (updates) return std::make_unique<RunningWindows>(site, windows);
    return std::make_unique<ClosingWindows>(site, windows);
}

}  // namespace keyline::job
