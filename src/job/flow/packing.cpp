#include "job/flow/packing.hpp"

#include "row/column.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

using row::RowColumn;
using row::VectorPtr;

/// Where a batch has a field of a packed record.
auto& place_in(auto& batch, const std::string& field) {
    if (field == "key") return batch.key;
    return batch.slots[field == "value" ? value_slot : *find_record_variable(field)->slot];
}

}  // namespace

RecordPacking::RecordPacking(const Shape& shape, bool with_key) {
    std::vector<row::Field> fields;
    for (const expr::Variable& variable : shape.full_scope()) {
        if (variable.name == "time" || (variable.name == "key" && !(with_key && shape.key))) continue;
        fields.push_back({variable.name, variable.type});
        needs_.uses.variables.insert(variable.name);
    }
    type_ = row::Type::record(std::move(fields));
}

ByteRows RecordPacking::pack(const Batch& batch) const {
    std::vector<VectorPtr> fields;
    fields.reserve(type_.fields().size());
    for (const row::Field& field : type_.fields()) fields.push_back(place_in(batch, field.name));
    return job::pack(*row::make_record(type_, batch.size, std::move(fields)));
}

row::Type RecordPacking::part_for(const Needs& later) const {
    std::vector<row::Field> fields{{"value", later.part_of(type_.fields().front().type)}};
    for (const row::Field& field : type_.fields().subspan(1)) {
        if (field.name == "key" || later.reads(field.name)) fields.push_back(field);
    }
    return row::Type::record(std::move(fields));
}

void RecordPacking::unpack(ByteRows packed, const row::Type& part, Batch& batch) const {
    const VectorPtr records = job::unpack(std::move(packed), type_, part);
    for (std::size_t i = 0; i < part.fields().size(); ++i) {
        place_in(batch, part.fields()[i].name) = records->children()[i];
    }
}

std::unique_ptr<PackedRows> packed_rows(ByteRows part) {
    auto rows = std::make_unique<PackedRows>();
    rows->parts.front() = std::move(part);
    return rows;
}

void put_riders(const Batch& batch, const Needs& later, PackedRows& rows) {
    std::vector<VectorPtr> riding;
    for (const RecordVariable& variable : record_variables()) {
        if (variable.slot && later.reads(std::string(variable.name))) riding.push_back(batch.slots[*variable.slot]);
    }
    if (!riding.empty()) rows.riders.push_back(std::make_unique<RowColumn>(std::move(riding)));
}

void take_riders(const PackedRows& rows, const Needs& later, Batch& batch) {
    std::size_t next = 0;
    for (const RecordVariable& variable : record_variables()) {
        if (!variable.slot || !later.reads(std::string(variable.name))) continue;
        VectorPtr& values = batch.slots[*variable.slot];
        if (rows.riders.empty()) {
            values = row::all_null(row::Type(variable.kind), batch.size);
            continue;
        }
        values = RowColumn::in(rows.riders.back()).vectors[next++];
        if (rows.rider_of.empty()) continue;
        RowList picks = rows.rider_of;
        std::ranges::replace(picks, PackedRows::no_rider, static_cast<std::uint32_t>(values->size()));
        values = row::take(*row::concatenate(std::array{values, row::all_null(values->type(), 1)}), picks);
    }
}

void emit_packed(std::unique_ptr<PackedRows> rows, std::size_t size, Produced& out, const VectorPtr& new_keys) {
    if (out.failures.empty()) {
        out.values = std::move(rows);
        if (new_keys) out.keys = RowColumn::of(new_keys);
        return;
    }
    RowList good = all_rows(size);
    remove_failed(good, out.failures);
    out.values = rows->take(good);
    if (new_keys) out.keys = RowColumn::of(row::take(*new_keys, good));
}

detail::NodeId add_unpacking(detail::Graph& graph, detail::NodeId input, std::string name, bool sets_keys,
                             std::function<void(PackedRows& rows, Batch& batch, Produced& out)> apply) {
    auto logic = logic_of([apply = std::move(apply)](Records& in, std::size_t, void* const*, Produced& out) {
        Batch batch(in.size);
        batch.times = in.times;
        if (in.keys) batch.key = RowColumn::in(in.keys).vectors.front();
        apply(PackedRows::in(in.values), batch, out);
    });
    return detail::add_transform(graph, input,
                                 {.name = std::move(name), .make = std::move(logic), .sets_keys = sets_keys});
}

detail::PackedStep packed_step(std::string name, const std::string& stored, const row::Type& key,
                               std::optional<detail::TimeToLive> ttl) {
    return {.name = std::move(name),
            .read_keys = key_reader(key),
            .definition = fmt::format("{} by {}", stored, key.to_string()),
            .ttl = ttl};
}

detail::PackedStep packed_step(std::string name, const std::string& stored, const Description& shown,
                               std::optional<detail::TimeToLive> ttl) {
    detail::PackedStep step = packed_step(std::move(name), stored, shown.key, ttl);
    step.description = shown.encode();
    return step;
}

}  // namespace keyline::job
