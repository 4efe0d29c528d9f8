#pragma once

#include "dataflow/operator.hpp"
#include "dataflow/windows/cell.hpp"
#include "dataflow/windows/slicing.hpp"
#include "state/blocks.hpp"

namespace keyline::dataflow {

/// Neighbouring rows that lie in one slice and are in time for the same windows.
struct Run {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::int64_t slice = 0;
    std::int64_t first_window = 0;  // Of those that are still open for it.
    std::int64_t last_window = 0;
    /// It has missed some of its slice's windows.
    bool is_late = false;
};

/// Sorts the rows of batches into runs.
class Assigner {
public:
    explicit Assigner(const Slicing& slicing) : slicing_(slicing) {}

    /// The runs of the rows that are in time for any window. A row is judged by its own watermark, or by `watermark` if
    /// that is later. Late rows, and those with impossible times, are reported if there is a `setup`.
    const std::vector<Run>& assign(const Batch& batch, Micros watermark, const Setup* setup);

private:
    const Slicing& slicing_;
    Slicing::Slice slice_;
    std::vector<Run> runs_;
};

/// Rows that go into each of the panes from `first` to `last`.
struct Target {
    std::uint32_t begin;
    std::uint32_t end;
    std::int64_t first;
    std::int64_t last;
};

/// A state for each key and pane, where a pane is a slice or a window. Neighbouring panes share a block and a cell.
class Panes {
public:
    /// Adds row `rows[i]` to `states[i]`, as `Aggregator::add` does.
    using Add = std::function<void(Rows rows, void* const* states, Failures& failures)>;

    Panes(state::Space& space, const detail::StateSpec& spec, std::int64_t per_block, state::TableId table);

    const CellType& cell() const { return *cell_; }
    state::Blocks& blocks() { return blocks_; }
    state::Block block_of(std::int64_t pane) const { return floor_divide(pane, cell_->count()); }

    /// Each pane gets its rows in order. `failures` gets the rows that failed anywhere, in any order.
    Task<> add(const Keys& keys, std::span<const Target> targets, const Add& add, Failures& failures);

private:
    /// A target, cut down to one block and counted from its start.
    struct Piece {
        state::Block block;
        Target target;
    };

    void add_to_cells(std::span<const Piece> pieces, const Add& add, Failures& failures);

    std::shared_ptr<const CellType> cell_;
    state::Blocks blocks_;
    std::vector<Piece> pieces_;
    Array<void*> cells_;
    Array<std::uint32_t> rows_;
    Array<void*> states_;
};

}  // namespace keyline::dataflow
