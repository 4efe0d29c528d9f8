#pragma once

#include "job/flow/shape.hpp"
#include "job/flow/vectors.hpp"

#include <array>
#include <bitset>

namespace keyline::job {

/// The records that a step is working on. It replaces what it changes, and then gives them to an `Outlet`.
struct Batch {
    explicit Batch(std::size_t size) : size(size) {}
    explicit Batch(const Records& records);

    /// The variables of the scope that are used. Those that do not travel with records are left for the caller.
    expr::Inputs inputs(const expr::Scope& scope, const expr::Uses& uses) const;
    /// The rows that are not deletions.
    RowList present_rows() const;

    std::size_t size;
    std::array<row::VectorPtr, slot_count> slots;
    row::VectorPtr key;
    std::span<const Micros> times;
};

/// Passes on only what later steps read.
class Outlet {
public:
    Outlet(const Shape& shape, const Needs& later);

    /// The part of the value that is passed on.
    const row::Type& type() const { return type_; }
    bool carries(Slot slot) const { return carried_[slot]; }

    /// Makes `out` the batch's rows that did not fail, or only those of `rows` that did not. `new_keys` may be null.
    void emit(const Batch& batch, Produced& out, const row::VectorPtr& new_keys = nullptr) const;
    void emit(const Batch& batch, RowList rows, Produced& out, const row::VectorPtr& new_keys = nullptr) const;
    /// For a step that computes a table's new rows: one that fails is deleted if later steps take rows out.
    void emit_computed(Batch& batch, Produced& out) const;

    /// The batch's values as a column.
    ColumnPtr column(const Batch& batch) const;

private:
    row::Type type_;
    std::bitset<slot_count> carried_;
    bool deletes_failed_;
};

}  // namespace keyline::job
