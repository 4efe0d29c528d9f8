#pragma once

#include "job/flow/packing.hpp"

namespace keyline::job {

/// Turns upserts into a table. An upsert is a key and a whole row in `value_slot`, which is deleted where
/// `is_absent_slot` is set and true. A row that stays the same is no change.
struct LatestTable {
    /// What it reads of the upserts. Their variables go on with the changes that they cause, and are null otherwise.
    static Needs needs(const Needs& later);

    /// Adds it after a node that gives upserts with their keys.
    Flow add(detail::Graph& graph, detail::NodeId upserts, const Needs& later) const;

    /// The same in two parts, for upserts that have `clears` tags or the hints of a `patch`. The caller's own step adds
    /// those to what `pack` gives, and passes it on with `emit_packed`.
    static std::unique_ptr<PackedRows> pack(const Batch& upserts, const Needs& later);
    Flow add_packed(detail::Graph& graph, detail::NodeId packed, const Needs& later) const;

    std::string name;
    /// Of the table. It `deletes` if an upsert may, if it may be cleared, or if an expiry does.
    Shape shape;
    std::optional<detail::TimeToLive> ttl;
    /// These are as in `detail::LatestSpec`.
    bool expiry_deletes = true;
    bool may_clear = false;
    decltype(detail::LatestSpec::patch) patch;
    /// Starts the state's definition.
    std::string kind = "latest row";
};

}  // namespace keyline::job
