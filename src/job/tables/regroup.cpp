#include "job/tables/regroup.hpp"

#include "row/column.hpp"
#include "row/key.hpp"

namespace keyline::job {
namespace {

using row::VectorPtr;
using Flags = std::span<const std::uint8_t>;

/// Values that are written differently may still be one key, as the two zeros are.
Array<std::uint8_t> where_keys_differ(const row::Vector& a, const row::Vector& b) {
    Array<std::uint8_t> differs(a.size());
    std::ranges::fill(differs, 0);
    mark_differences(a, b, differs);
    if (a.type().kind() == row::Kind::integer || a.type().kind() == row::Kind::string) return differs;
    Array<char> left;
    Array<char> right;
    for (const std::uint32_t row : rows_where(differs)) {
        left.clear();
        right.clear();
        row::write_key(a, row, left);
        row::write_key(b, row, right);
        differs[row] = static_cast<std::uint8_t>(stored::view(left) != stored::view(right));
    }
    return differs;
}

/// Gives each change to the group that its row leaves and to the one that it enters, once if they are the same.
void emit_by_group(Batch& batch, const VectorPtr& old_keys, const VectorPtr& new_keys, const Outlet& outlet,
                   Produced& out) {
    const Flags was_absent = batch.slots[was_absent_slot]->values<std::uint8_t>();
    const Flags is_absent = batch.slots[is_absent_slot]->values<std::uint8_t>();
    const Array<std::uint8_t> moves = where_keys_differ(*old_keys, *new_keys);
    const auto had_none = falses(2 * batch.size);
    const auto has_none = falses(2 * batch.size);
    RowList rows;
    RowList keys;  // The old keys, and then the new ones.
    for (std::uint32_t row = 0; row < batch.size; ++row) {
        const bool had = was_absent[row] == 0;
        const bool has = is_absent[row] == 0;
        const bool stays = had && has && moves[row] == 0;
        if (had && !stays) {
            has_none->values<std::uint8_t>()[rows.size()] = 1;
            rows.push_back(row);
            keys.push_back(row);
        }
        if (has) {
            had_none->values<std::uint8_t>()[rows.size()] = stays ? 0 : 1;
            rows.push_back(row);
            keys.push_back(batch.size + row);
        }
    }
    had_none->resize(rows.size());
    has_none->resize(rows.size());

    out.values = outlet.column(batch)->copy(rows);
    std::vector<VectorPtr>& slots = static_cast<row::RowColumn&>(*out.values).vectors;
    slots[was_absent_slot] = had_none;
    slots[is_absent_slot] = has_none;
    out.keys = row::RowColumn::of(row::take(*row::concatenate(std::array{old_keys, new_keys}), keys));
    out.rows = std::move(rows);
}

}  // namespace

void set_key_of(Shape& output, const StepSite& site, const Formula& key) {
    refuse_regrouped(site.input, site.entries);
    output.set_key(key.type());
    if (!output.table) return;
    if (output.table->is_fixed) site.need_stream();
    // A row cannot change its group if that follows from its old key alone.
    output.table = TableShape{.deletes = output.table->deletes || key.uses().reads_value(), .is_regrouped = true};
}

Needs needs_for_key(const Shape& flow, const Formula& key, Needs later) {
    if (flow.table) later.before = later.each_change = later.takes_rows_out = true;
    return later.add(key.uses());
}

Flow add_regrouping(const Wiring& wiring, std::string name, const Shape& output, const Formula& key,
                    ChangeRows change_rows) {
    auto apply = [&key, change_rows = std::move(change_rows), outlet = Outlet(output, wiring.later)](
                     Records& in, std::size_t, void* const*, Produced& out) {
        Batch batch(in);
        Failures set_aside_when_new;
        const VectorPtr old_keys = key.evaluate_row(batch, before_slot, set_aside_when_new);
        const VectorPtr new_keys = key.evaluate_row(batch, value_slot, out.failures);
        if (change_rows) change_rows(batch, out.failures);
        batch.slots[was_absent_slot] = absent_or_failed(batch.slots[was_absent_slot], batch.size, set_aside_when_new);
        batch.slots[is_absent_slot] = absent_or_failed(batch.slots[is_absent_slot], batch.size, out.failures);
        batch.slots[origin_slot] = batch.key ? batch.key : row::all_null({}, batch.size);
        emit_by_group(batch, old_keys, new_keys, outlet, out);
    };
    return {detail::add_transform(
        wiring.graph, wiring.input().node,
        {.name = std::move(name), .make = logic_of(std::move(apply)), .sets_keys = true, .expands = true})};
}

void refuse_regrouped(const Shape& input, const YamlNode& reader) {
    if (!input.table || !input.table->is_regrouped) return;
    reader.refuse(
        "a table that was given a new key may have many rows for each, so it must go on to an `aggregate`",
        "add one, such as `- aggregate: {n: count(*)}`; or set the key after `updates`, `changes` or `final`");
}

}  // namespace keyline::job
