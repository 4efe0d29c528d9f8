#pragma once

#include "job/aggregate_state.hpp"
#include "job/step.hpp"

namespace keyline::job {

/// The entries of an `aggregate` step, and what its running and its windowed form share.
class Aggregates {
public:
    /// `result_variables` are the record variables that may stand outside the aggregate calls. Throws `Error`.
    Aggregates(const StepSite& site, std::set<std::string> result_variables);

    const expr::Aggregation& aggregation() const { return aggregation_; }
    /// The fields that are `count(*)`.
    std::set<std::string> counts() const;

    /// Replaces the values by the aggregates' arguments, so that only they and the `variables` cross the exchange.
    detail::NodeId add_arguments(const Wiring& wiring, const std::set<std::string>& variables) const;

    std::shared_ptr<const AggregateState> state(bool is_running) const;
    detail::StateSpec spec_of(const std::shared_ptr<const AggregateState>& state) const;

    /// Adds a window node whose results have the shape `output`.
    detail::NodeId add_window(const Wiring& wiring, const detail::Windows& windows, const Shape& output) const;

    void warn_if_interleaved(const Wiring& wiring) const { job::warn_if_interleaved(wiring, input_, entries_); }

    /// Names the key in each failure's reason.
    void explain(Failures& failures, const row::Vector& keys) const;

private:
    std::string name_;
    const YamlNode& entries_;
    Shape input_;
    expr::Scope record_scope_;
    expr::Scope result_scope_;
    expr::Aggregation aggregation_;
};

}  // namespace keyline::job
