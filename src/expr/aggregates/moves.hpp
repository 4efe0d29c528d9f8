#pragma once

#include <cstdint>

namespace keyline::expr {

/// One change to a group whose records can leave it again.
struct Move {
    enum class Kind : std::int8_t {
        leaves = -1,
        stays = 0,  // Nothing changes, so that a result can be taken.
        enters = 1,
        clears = 2,  // All records leave.
    };

    /// Whether one record enters or leaves, and so `row` and `number` count.
    bool has_record() const { return kind == Kind::leaves || kind == Kind::enters; }
    bool enters() const { return kind == Kind::enters; }
    /// What it adds to the number of records.
    std::int64_t sign() const { return static_cast<std::int64_t>(kind); }

    void* state;
    Kind kind;
    /// Of the record's arguments.
    std::uint32_t row = 0;
    /// Needed if results depend on order: it is less for an earlier record of the group, and the same when the record
    /// leaves as when it entered.
    std::uint64_t number = 0;
};

}  // namespace keyline::expr
