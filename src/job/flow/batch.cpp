#include "job/flow/batch.hpp"

#include "row/column.hpp"

#include <algorithm>

namespace keyline::job {

using row::RowColumn;
using row::VectorPtr;

Batch::Batch(const Records& records) : size(records.size), times(records.times) {
    std::ranges::copy(RowColumn::in(records.values).vectors, slots.begin());
    if (records.keys) key = RowColumn::in(records.keys).vectors.front();
}

expr::Inputs Batch::inputs(const expr::Scope& scope, const expr::Uses& uses) const {
    expr::Inputs inputs{size, std::vector<VectorPtr>(scope.size())};
    inputs.variables.front() = slots[value_slot];
    for (std::size_t i = 1; i < scope.size(); ++i) {
        const std::string& name = scope[i].name;
        if (!uses.variables.contains(name)) continue;
        if (name == "key") {
            inputs.variables[i] = key ? key : row::all_null(scope[i].type, size);
        } else if (const RecordVariable* const variable = find_record_variable(name)) {
            inputs.variables[i] = variable->slot ? slots[*variable->slot] : numbers(variable->kind, times);
        }
    }
    return inputs;
}

RowList Batch::present_rows() const {
    if (!slots[is_absent_slot]) return all_rows(size);
    Array<std::uint8_t> present;
    for (const std::uint8_t absent : slots[is_absent_slot]->values<std::uint8_t>()) present.push_back(absent ^ 1U);
    return rows_where(present);
}

Outlet::Outlet(const Shape& shape, const Needs& later)
    : type_(later.part_of(shape.value)), deletes_failed_(shape.table && later.takes_rows_out) {
    carried_[value_slot] = true;
    for (const RecordVariable& variable : record_variables()) {
        if (variable.slot) carried_[*variable.slot] = later.reads(std::string(variable.name));
    }
    carried_[before_slot] = carried_[was_absent_slot] = later.before;
    carried_[is_absent_slot] = deletes_failed_ || (shape.table && shape.table->deletes);
    carried_[origin_slot] = shape.table && shape.table->is_regrouped;
}

ColumnPtr Outlet::column(const Batch& batch) const {
    std::vector<VectorPtr> vectors(slot_count);
    for (std::size_t slot = 0; slot < slot_count; ++slot) {
        if (!carried_[slot]) continue;
        const VectorPtr vector = slot == is_absent_slot && !batch.slots[slot] ? falses(batch.size) : batch.slots[slot];
        KEYLINE_CHECK(vector != nullptr);
        vectors[slot] = slot == value_slot || slot == before_slot ? project(vector, type_) : vector;
    }
    return std::make_unique<RowColumn>(std::move(vectors));
}

void Outlet::emit(const Batch& batch, Produced& out, const VectorPtr& new_keys) const {
    if (!out.failures.empty()) return emit(batch, all_rows(batch.size), out, new_keys);
    out.values = column(batch);
    if (new_keys) out.keys = RowColumn::of(new_keys);
}

void Outlet::emit(const Batch& batch, RowList rows, Produced& out, const VectorPtr& new_keys) const {
    if (rows.size() == batch.size && out.failures.empty()) return emit(batch, out, new_keys);
    remove_failed(rows, out.failures);
    out.values = column(batch)->copy(rows);
    if (new_keys) out.keys = RowColumn::of(row::take(*new_keys, rows));
    out.rows = std::move(rows);
}

void Outlet::emit_computed(Batch& batch, Produced& out) const {
    if (!deletes_failed_ || out.failures.empty()) return emit(batch, out);
    batch.slots[is_absent_slot] = absent_or_failed(batch.slots[is_absent_slot], batch.size, out.failures);
    out.values = column(batch);
    out.rows = all_rows(batch.size);
}

}  // namespace keyline::job
