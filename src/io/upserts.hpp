#pragma once

#include "io/envelope.hpp"

#include <keyline/detail/packed_rows.hpp>

namespace keyline::io {

/// What a source's changes do to its table: none, one or, where a row's key has changed, two upserts each.
struct Upserts {
    /// `new_keys` are those of the messages or, if the table is keyed by its rows, those of `changes.after`; `old_keys`
    /// are then those of `changes.before`. It leaves out the changes that are in `failures`, and adds to them.
    Upserts(const Changes& changes, const Wrapping& wrapping, const row::VectorPtr& new_keys,
            const row::VectorPtr& old_keys, Failures& failures);

    /// Adds to the packed rows their tags, and the hints for a patch: each `Changes::unchanged`.
    void add_hints(detail::PackedRows& packed) const;

    /// Makes failures of the changes from which the `misfits` come, and gives the upserts of the other changes.
    Array<std::uint32_t> without(Failures misfits, Failures& failures) const;

    /// The change that each comes from.
    Array<std::uint32_t> origins;
    row::VectorPtr keys;
    row::VectorPtr rows;
    /// Booleans: true for a deletion, whose row means nothing.
    row::VectorPtr absent;

private:
    Array<std::uint8_t> tags_;
    row::VectorPtr unchanged_;  // Unset unless the envelope has such a thing.
};

/// Throws the `Error` for a change that marks fields as `unchanged` when its table has no row to keep them from.
[[noreturn]] void refuse_unknown_column(const row::Type& rows, std::string_view unchanged);

}  // namespace keyline::io
