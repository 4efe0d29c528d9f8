#pragma once

#include "job/flow/vectors.hpp"

namespace keyline::job {

/// Links the rows of a batch that share a state, so that a step can work on whole columns and still give each row what
/// the one before it left.
class KeyChains {
public:
    void link(std::span<void* const> states);

    /// The batch's distinct states, in the order of their first rows.
    std::span<void* const> states() const { return states_; }
    /// For each row, the index of its state in `states()`.
    Rows state_of() const { return state_of_; }
    /// For each of `states()`, the last of its rows.
    RowList last_rows() const;

    /// For each row, where the value before it is, in a vector of one value for each of `states()` followed by one for
    /// each row. Rows that failed are passed over. Also sets `latest()`.
    RowList predecessors(const Failures& failures);
    /// For each of `states()`, where its value is after the batch, in the same vector.
    Rows latest() const { return latest_; }

private:
    Array<std::uint32_t> table_;  // Open addressing, of indexes into `states_` plus one.
    Array<void*> states_;
    RowList state_of_;
    RowList latest_;
};

}  // namespace keyline::job
