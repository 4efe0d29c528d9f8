#pragma once

#include "job/flow/batch.hpp"

// What some steps can do besides, so that a row of a table can be worked out from the state of a running job.
namespace keyline::job {

/// A step without state that makes of each row of a table at most one row, under the same key.
class RowMapping {
public:
    virtual ~RowMapping() = default;

    /// From a batch of one key and its whole row, the whole new row. Null if it is filtered out.
    virtual row::VectorPtr map_row(const Batch& batch, Failures& failures) const = 0;
};

/// A step whose state is not the row of its table, but has what that is made of.
class RowAssembly {
public:
    virtual ~RowAssembly() = default;

    /// Null if the key has no row.
    virtual row::VectorPtr assemble_row(std::string_view state) const = 0;
};

}  // namespace keyline::job
