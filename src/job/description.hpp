#pragma once

#include "expr/aggregation.hpp"

namespace keyline::job {

/// What a checkpoint keeps about a step, so that its state can be shown without the job file.
struct Description {
    /// Stored as numbers, so only add to the end.
    enum class Kind : std::uint8_t { row, aggregate, running_aggregate };

    std::string encode() const;
    /// Throws `Error` if the bytes are no description.
    static Description decode(std::string_view bytes);

    Kind kind = Kind::row;
    row::Type key;
    row::Type row;  // Of a `stored_row`.

    // Of an aggregate.
    std::vector<expr::NamedText> entries;  // As they are written, with each `${VAR}` still in place.
    std::string fingerprint;               // Of the entries once those are replaced.
    expr::Scope record_scope;
    expr::Scope result_scope;
};

/// Tells texts apart without showing them.
std::string fingerprint_of(std::string_view text);
std::string fingerprint_of(const std::vector<expr::NamedText>& entries);

}  // namespace keyline::job
