#pragma once

#include "job/aggregate/state.hpp"
#include "job/flow/step.hpp"

namespace keyline::job {

/// The entries of an `aggregate` step, and what all its forms share.
class Aggregates {
public:
    /// `result_variables` are the record variables that may stand outside the aggregate calls. Throws `Error`.
    Aggregates(const StepSite& site, std::set<std::string> result_variables, bool records_leave = false);

    const std::string& name() const { return name_; }
    const Shape& input() const { return input_; }
    const expr::Aggregation& aggregation() const { return aggregation_; }
    /// The fields that are `count(*)`.
    std::set<std::string> counts() const;

    /// The record variables that the results or later steps read.
    std::set<std::string> variables_for(const Needs& later) const;
    /// What a step reads that gives a result for a record at once.
    Needs running_needs(const Needs& later) const;
    /// What a step reads that gives results only when windows close.
    Needs closing_needs() const;
    /// Whether a table's rows need only be computed when input ends.
    bool settles(const Needs& later) const;

    /// The aggregates' arguments for the batch's values, or for a table's old rows.
    row::VectorPtr arguments(const Batch& batch, Slot row, Failures& failures) const;
    /// Replaces the values by the arguments, so that only they and the `variables` cross the exchange.
    detail::NodeId add_arguments(const Wiring& wiring, const std::set<std::string>& variables) const;

    std::shared_ptr<const AggregateState> state(AggregateForm form) const;
    detail::StateSpec spec_of(const std::shared_ptr<const AggregateState>& state) const;
    /// A keyed step whose keys go once they have no row.
    detail::KeyedSpec vacating(const std::shared_ptr<const AggregateState>& state, detail::Factory<detail::Logic> make,
                               std::optional<detail::TimeToLive> ttl) const;
    /// For the definition of a state that holds each record's arguments.
    std::string stored_arguments() const { return "the arguments of " + calls(); }

    /// A window whose results have the shape `output`.
    detail::WindowSpec window_spec(const detail::Windows& windows, const Shape& output, const Needs& later) const;
    detail::NodeId add_window(const Wiring& wiring, const detail::Windows& windows, const Shape& output) const;

    void warn_if_interleaved(const Wiring& wiring) const { job::warn_if_interleaved(wiring, input_, entries_); }

    /// Names the key in each failure's reason.
    void explain(Failures& failures, const row::Vector& keys) const;

private:
    std::string calls() const;

    std::string name_;
    const YamlNode& entries_;
    Shape input_;
    bool has_ttl_;
    bool rejects_;
    expr::Scope record_scope_;
    expr::Scope result_scope_;
    expr::Aggregation aggregation_;
};

/// Adds arguments to the states of windows, and gives their results.
class WindowAggregator : public detail::Aggregator {
public:
    WindowAggregator(const Aggregates& aggregates, const AggregateState& state, Outlet outlet)
        : aggregates_(aggregates), state_(state), outlet_(std::move(outlet)) {}

    void bind(detail::Pages& pages) override { pages_ = &pages; }
    void add(const Records& in, Rows rows, void* const* states, Failures& failures) override;
    void merge(std::span<void* const> into, const void* const* from) override;
    void results(const detail::Groups& groups, Produced& out) override;

protected:
    /// Where `absent` is set and true, the row is a deletion, and cannot fail.
    Batch rows_of(const detail::Groups& groups, const row::VectorPtr& absent, Failures& failures) const;

    const Aggregates& aggregates_;
    const AggregateState& state_;
    Outlet outlet_;
    detail::Pages* pages_ = nullptr;
};

/// The key of a window's running result.
row::Type window_key_type(const row::Type& key);
row::VectorPtr window_keys(const row::Type& type, row::VectorPtr keys, row::VectorPtr starts);

}  // namespace keyline::job
