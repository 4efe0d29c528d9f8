#pragma once

#include "dataflow/position.hpp"

#include <memory>
#include <optional>
#include <vector>

namespace keyline::dataflow {

/// News that follows the last record of a chunk. Every stage on every shard sees it at that very position.
struct Marker {
    Micros watermark = start_of_time;
    /// Just after a table has been merged in for a lookup as of a time: that table's own watermark.
    Micros awaited = start_of_time;
    /// The checkpoint whose barrier this is, or 0.
    std::uint64_t epoch = 0;
    /// No source has any more records. All that follows is what the end of input sets off.
    bool ends_records = false;
    /// Nothing follows.
    bool is_last = false;
};

/// Records in position order, and how far their stream has got. One with no records has no columns.
struct Batch : Records {
    Positions positions;
    /// For each record, its partition's watermark just before it. Empty if there is none.
    Array<Micros> watermarks;
    /// All that lies before this is in this batch or an earlier one.
    Position frontier;
    std::optional<Marker> marker;

    std::uint64_t barrier() const { return marker ? marker->epoch : 0; }

    /// The given rows, with no frontier or marker. See `Column` for the difference.
    Batch copy(Rows rows) const;
    Batch take(Rows rows);

    /// Drops all other rows.
    void keep(Rows rows);
    /// Takes the records of another batch in place of its own.
    void set_records(Batch&& other);
};

/// The numbers in `[begin, end)`.
Array<std::uint32_t> row_range(std::size_t begin, std::size_t end);

Array<std::uint32_t> rows_that_did_not_fail(std::size_t begin, std::size_t end, const Failures& failures);

/// The records of all the parts, one after another.
Batch concatenate(std::span<Batch> parts);

/// The records of all the parts, in position order.
Batch merge(std::span<Batch> parts);

/// How the rows that a front end produces stand to its input.
struct Derivation {
    bool expands = false;
    /// Some later merge has to tell the children of one record apart.
    bool numbers_children = false;
};

/// Completes what a front end made from the rows of `in` from `begin` on. If that was the last of them, `in` is left
/// without its marker, and maybe without its columns.
Batch derive(Batch& in, std::size_t begin, Produced&& produced, Derivation how);

}  // namespace keyline::dataflow
