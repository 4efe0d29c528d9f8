#pragma once

#include "dataflow/packed/relations.hpp"
#include "job/flow/description.hpp"
#include "job/flow/packed_columns.hpp"
#include "job/flow/step.hpp"

/// The way of a flow's records into and out of the core's operators on `PackedRows`.
namespace keyline::job {

/// Packs a stream's records whole, with all their variables, so that what is stored does not depend on later steps.
class RecordPacking {
public:
    explicit RecordPacking(const Shape& shape, bool with_key = false);

    /// What is packed, as a record of `value`, `key` and the variables.
    const row::Type& type() const { return type_; }
    /// What it reads of the flow.
    const Needs& needs() const { return needs_; }

    ByteRows pack(const Batch& batch) const;
    /// The part of `type()` that holds the key and what `later` reads.
    row::Type part_for(const Needs& later) const;
    /// Sets the batch's value, key and variables, as far as `part` has them. They are null where a record is absent.
    void unpack(ByteRows packed, const row::Type& part, Batch& batch) const;

private:
    row::Type type_;
    Needs needs_;
};

/// A column of the given part.
std::unique_ptr<PackedRows> packed_rows(ByteRows part);

/// Lets the batch's variables that `later` reads ride with the rows.
void put_riders(const Batch& batch, const Needs& later, PackedRows& rows);
/// Gives the batch those variables back. They are null where a row has no rider.
void take_riders(const PackedRows& rows, const Needs& later, Batch& batch);

/// Makes `out` the rows that did not fail. `new_keys` may be null.
void emit_packed(std::unique_ptr<PackedRows> rows, std::size_t size, Produced& out,
                 const row::VectorPtr& new_keys = nullptr);

/// Adds a stateless step over `PackedRows`. Its batch has the keys and times, and no values yet.
detail::NodeId add_unpacking(detail::Graph& graph, detail::NodeId input, std::string name, bool sets_keys,
                             std::function<void(PackedRows& rows, Batch& batch, Produced& out)> apply);

/// An operator whose keys are of the type `key`. `stored` says what it keeps for each, and starts its definition.
detail::PackedStep packed_step(std::string name, const std::string& stored, const row::Type& key,
                               std::optional<detail::TimeToLive> ttl = std::nullopt);
/// The same for one whose state can be shown.
detail::PackedStep packed_step(std::string name, const std::string& stored, const Description& shown,
                               std::optional<detail::TimeToLive> ttl = std::nullopt);

}  // namespace keyline::job
