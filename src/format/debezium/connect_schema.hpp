#pragma once

#include "row/type.hpp"

/// What Debezium's schemas say about how its values are spelled.
namespace keyline::format {

struct Spelling {
    enum Form : std::uint8_t {
        unknown,
        text,
        unscaled,  // A decimal as big-endian bytes, with `digits` decimals.
        days,
        epoch,        // Seconds from 1970, times ten to the `digits`.
        local_epoch,  // The same on a wall clock, for a column that has no time zone.
    };

    Form form = unknown;
    int digits = 0;
    /// Of a record's fields, in the order of the declared type, or of a list's elements. Empty if nothing is known.
    std::vector<Spelling> parts;
};

/// Reads the `schema` of a `{schema, payload}` for values of the declared type. What it cannot read is unknown.
Spelling read_connect_schema(std::string_view json, const row::Type& declared);

}  // namespace keyline::format
