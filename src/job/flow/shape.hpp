#pragma once

#include "expr/expression.hpp"

#include <set>
#include <string>

namespace keyline::job {

struct YamlNode;

/// The vectors of a batch's `row::RowColumn` of values. Those that nothing reads later are unset.
enum Slot : std::uint8_t {
    value_slot,
    offset_slot,  // Where sources put it.
    partition_slot,
    headers_slot,
    request_slot,
    window_start_slot,
    window_end_slot,
    index_slot,
    // A table travels as changes. The value is then the row after the change.
    before_slot,      // The row before it.
    was_absent_slot,  // True where there was none, and `before_slot` means nothing.
    is_absent_slot,   // True where there is none now, and `value_slot` means nothing. Unset if it cannot delete.
    origin_slot,      // Of a regrouped table: the key that the row had before.
    slot_count,
};

/// A `$name` that travels with a record, besides `$value` and `$key`.
struct RecordVariable {
    std::string_view name;
    row::Kind kind;
    std::optional<Slot> slot;  // `$time` has none, since the core carries it.
    std::string_view origin;   // Where it can be read.
};

std::span<const RecordVariable> record_variables();
const RecordVariable* find_record_variable(std::string_view name);

/// What is known about a table from the job file alone.
struct TableShape {
    bool deletes = false;
    /// Fields that differ after every change, so that no change leaves the row as it was.
    std::set<std::string> ever_changing;
    /// A row never changes, though it may be filtered out or expire. The plan gives its rows as a stream to every step
    /// and sink that takes one, so `need_stream` never meets such a table.
    bool is_fixed = false;
    /// It has been given a new key, which many rows may share. Only an `aggregate` makes a true table of it again.
    bool is_regrouped = false;
};

/// The checked type of what flows between two steps.
struct Shape {
    row::Type value;
    /// Unset until a step sets a key. Batches then have no column of keys.
    std::optional<row::Type> key;
    /// Streams whose keys differ in type were merged, so there is no key until another is set.
    bool mixed_keys = false;
    /// The record variables that it has.
    std::set<std::string> variables;
    /// All its sources have a `max_delay`.
    bool has_watermark = false;
    /// One of its sources that never ends, and one of those that has no `max_delay` either, so that no window can
    /// close.
    const YamlNode* endless = nullptr;
    const YamlNode* stalled = nullptr;
    std::optional<TableShape> table;
    /// The sources whose records are interleaved in it by timing.
    std::set<std::string> sources;
    /// It is a merge that interleaves them, rather than a join.
    bool is_merged = false;

    row::Type key_type() const { return key.value_or(row::Type()); }
    bool has_time() const { return variables.contains("time"); }
    void set_key(row::Type type);
    /// Throws `Error` if it is stalled. `waiter` is what needs the watermark, such as "a window".
    void need_moving_time(std::string_view waiter) const;
    /// Leaves what holds both for its records and for those of `other`, which join them.
    void share(const Shape& other);
    /// For the results of `step`, whose order is fixed however its input was interleaved.
    void end_interleaving(const std::string& step);
    /// For a table whose rows expire: an expiry has a time, but no record to take the other variables from.
    void keep_only_time();

    /// What an expression over a record sees. A table's row is its key and value alone: the other variables belong to
    /// the record that changed it.
    expr::Scope scope() const;
    /// `$value`, `$key` and the record variables, even for a table.
    expr::Scope full_scope() const;

    std::string to_string() const;
};

/// What the later steps read of a flow.
struct Needs {
    expr::Uses uses;
    /// Of a table: each change's old row, and each change at all rather than only the rows at the end.
    bool before = false;
    bool each_change = false;
    /// Of a table: also the records that leave a row as it was, since an earlier one may come after them.
    bool each_version = false;
    /// Their results depend on the order of its records.
    bool ordered = false;
    /// They take a table's old rows out again. So a row that fails is deleted, as no later change will have it.
    bool takes_rows_out = false;
    /// One of them has a `ttl`. The plan passes this on through every step.
    bool expires = false;

    static Needs whole_value() { return {.uses = {.variables = {"value"}}}; }

    bool reads(const std::string& variable) const { return uses.variables.contains(variable); }
    bool reads_field(const std::string& field) const { return reads("value") || uses.fields.contains(field); }
    /// The part of a value of this type that is read.
    row::Type part_of(const row::Type& value) const;

    Needs& add(const expr::Uses& more);
    Needs& add(const Needs& more);
    /// What is left to ask of the input by a step that makes a new value.
    Needs without_value() const;
    /// The same for a step that keeps the fields of `input`, except those `replaced`.
    Needs without_fields(const row::Type& input, const std::set<std::string>& replaced) const;
};

std::vector<std::string> field_names(const row::Type& record);

/// The record with `added` fields in place of those of the same name, or else at its end.
row::Type with_fields(const row::Type& record, std::span<const row::Field> added);

/// The end of a help text: how an endless source could be made to end, if it can.
std::string way_to_end(const YamlNode& source);

}  // namespace keyline::job
