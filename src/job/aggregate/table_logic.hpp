#pragma once

#include "job/aggregate/aggregates.hpp"
#include "job/flow/key_chains.hpp"

namespace keyline::job {

/// Turns batches of arguments, and keys that expire, into a table's changes.
class TableLogic : public detail::Logic {
public:
    TableLogic(const Aggregates& aggregates, const AggregateState& state, const Shape& table, const Needs& later)
        : aggregates_(aggregates), state_(state), outlet_(table, later), table_(table) {}

    void bind(detail::Pages& pages) override { pages_ = &pages; }
    /// If the table cannot delete, its rows are only forgotten.
    void expire(const detail::Groups& groups, Produced& out) override;

protected:
    /// Notes the rows that the batch's keys have before it.
    void look_back(const Batch& batch, void* const* states);
    /// Gives each new row of that batch its old one. The rows that are `passed_over` changed nothing.
    void add_old_rows(Batch& batch, const Failures& passed_over);

    const Aggregates& aggregates_;
    const AggregateState& state_;
    Outlet outlet_;
    detail::Pages* pages_ = nullptr;

private:
    /// The states' present rows, as the old rows of changes.
    Batch old_rows(row::VectorPtr keys, void* const* states) const;

    const Shape& table_;
    KeyChains chains_;
    std::optional<Batch> initial_;  // In the order of `chains_`.
};

/// The logic of a table whose groups only grow. With `rejects`, a record whose result fails leaves no trace.
detail::Factory<detail::Logic> running_logic(const Aggregates& aggregates, const AggregateState& state,
                                             const Shape& table, const Needs& later, bool rejects);

}  // namespace keyline::job
