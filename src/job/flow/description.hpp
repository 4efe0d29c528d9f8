#pragma once

#include "expr/aggregation.hpp"

namespace keyline::job {

/// What the state of an `aggregate` is like. Stored as numbers, so only add to the end.
enum class AggregateForm : std::uint8_t {
    windowed,
    running,
    running_in_window,  // Its key is a record of the records' key and the window's start.
    until,
    counted,       // Of a count window that overlaps no other.
    removable,     // Records may leave it.
    with_members,  // The same, and it knows which rows of a table it has.
};

/// What a checkpoint keeps about a step, so that its state can be shown without the job file.
struct Description {
    /// Stored as numbers, so only add to the end.
    enum class Kind : std::uint8_t {
        row,
        aggregate,
        running_aggregate,
        further_aggregate,
        joined_rows,     // `row` has a field for each side's row.
        joined_records,  // `row` has a list for each side's records.
        waiting,         // Only the number of its entries is shown.
    };

    std::string encode() const;
    /// Throws `Error` if the bytes are no description.
    static Description decode(std::string_view bytes);
    bool is_aggregate() const { return kind != Kind::row && kind < Kind::joined_rows; }

    Kind kind = Kind::row;
    row::Type key;
    row::Type row;  // Of any other kind than an aggregate.

    // Of an aggregate.
    AggregateForm form = AggregateForm::windowed;
    Micros session_gap = 0;                // Only a `further_aggregate` stores these two.
    std::vector<expr::NamedText> entries;  // As they are written, with each `${VAR}` still in place.
    std::string fingerprint;               // Of the entries once those are replaced.
    expr::Scope record_scope;
    expr::Scope result_scope;
};

/// Tells texts apart without showing them.
std::string fingerprint_of(std::string_view text);
std::string fingerprint_of(const std::vector<expr::NamedText>& entries);

}  // namespace keyline::job
