#pragma once

#include "format/format.hpp"

/// How the changes of a table are put into records. Between a front end and a source or a sink with an envelope, each
/// record's value is a change, so that no transport has to know about them.
namespace keyline::io {

enum class Envelope : std::uint8_t { none, upsert, debezium };

/// What a record has around its value.
struct Wrapping {
    /// Without it, a source gives no keys, lines are written without them, and a topic's have `implied_key_format`.
    std::optional<format::Options> key_format;
    /// Of kind `null` for a sink whose records have no keys.
    row::Type key_type;
    /// Between key and value, on transports of lines.
    std::string key_separator = "\t";
    Envelope envelope = Envelope::none;
    /// The table's key is worked out from its rows. A Debezium source then gives the old ones too, and needs no message
    /// keys.
    bool keyed_by_row = false;
};

enum class Operation : std::uint8_t {
    nothing,
    upsert,
    remove,
    tombstone,  // A deletion that has only its message's key.
    clear,      // Of the whole table.
};

/// The changes that a source with an envelope gives. Each vector has a row for every one.
struct Changes {
    /// From the source's values.
    static Changes in(const row::Vector& values);
    Operation operation(std::size_t row) const {
        return static_cast<Operation>(operations->values<std::int64_t>()[row]);
    }

    row::VectorPtr operations;
    row::VectorPtr after;
    /// Null unless `keyed_by_row`, and even then often null or partial.
    row::VectorPtr before;
    /// Bytes. Where they are not null, there is one for each field of `after`: 1 if it keeps the value that it had.
    row::VectorPtr unchanged;
};

/// What a format has to decode, where the table's rows are of this schema.
format::Schema envelope_schema(const format::Schema& rows, const Wrapping& wrapping);

/// A source's values, from what was decoded by `envelope_schema`. A null is a tombstone. Each row that is no event of
/// the envelope is appended to `failures`.
row::VectorPtr open_envelope(const row::VectorPtr& decoded, const Wrapping& wrapping, Failures& failures);

/// What a sink with an envelope takes: `{op, before, after}`, with `op` one of `c`, `u` and `d`, and null for a row
/// that is absent.
row::Type change_type(const row::Type& rows);

/// A stream's values as such changes. A null is a deletion, and any other is a new row.
row::VectorPtr as_changes(const row::VectorPtr& values);

/// What a format has to encode, where the table's rows are of this type.
row::Type envelope_type(const row::Type& rows, Envelope envelope);

/// The values to encode, from a sink's values. A null is a tombstone.
row::VectorPtr seal_envelope(const row::VectorPtr& values, Envelope envelope);

}  // namespace keyline::io
