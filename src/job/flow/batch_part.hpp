#pragma once

#include "job/flow/batch.hpp"

namespace keyline::job {

/// Some of the rows of a keyed step's input, as a batch of their own.
class BatchPart {
public:
    /// `rows` are in order. Only the slots that `whole` has set are taken.
    BatchPart(const Batch& whole, RowList rows, void* const* states);
    BatchPart(const BatchPart&) = delete;
    BatchPart& operator=(const BatchPart&) = delete;

    /// As `Outlet::emit`. The failures in `out` count the part's rows before, and those of the whole afterwards.
    void emit(const Outlet& outlet, RowList chosen, Produced& out) const;

    Batch batch;
    Array<void*> states;

private:
    RowList rows_;
    Array<Micros> times_;
};

}  // namespace keyline::job
