#include "job/tables/latest.hpp"

namespace keyline::job {

Needs LatestTable::needs(const Needs& later) {
    return Needs{.uses = later.without_value().uses, .ordered = true}.add(Needs::whole_value());
}

std::unique_ptr<PackedRows> LatestTable::pack(const Batch& upserts, const Needs& later) {
    auto rows = packed_rows(job::pack(*upserts.slots[value_slot], upserts.slots[is_absent_slot]));
    put_riders(upserts, later, *rows);
    return rows;
}

Flow LatestTable::add(detail::Graph& graph, detail::NodeId upserts, const Needs& later) const {
    const auto apply = [later](Batch& batch, Produced& out) { out.values = pack(batch, later); };
    return add_packed(graph, add_stateless(graph, upserts, name + ".pack", false, apply), later);
}

Flow LatestTable::add_packed(detail::Graph& graph, detail::NodeId packed, const Needs& later) const {
    const Description shown{.key = shape.key_type(), .row = shape.value};
    detail::LatestSpec spec{packed_step(name, kind + " " + shape.value.to_string(), shown, ttl), expiry_deletes,
                            may_clear, patch};
    const auto apply = [type = shape.value, later, outlet = Outlet(shape, later)](PackedRows& rows, Batch& batch,
                                                                                  Produced& out) {
        ByteRows& after = rows.parts[0];
        ByteRows& before = rows.parts[1];
        RowList changed;
        changed.reserve(batch.size);
        for (std::uint32_t row = 0; row < batch.size; ++row) {
            if (later.each_version || after[row] != before[row]) changed.push_back(row);
        }
        take_riders(rows, later, batch);
        if (outlet.carries(is_absent_slot)) batch.slots[is_absent_slot] = absences(after);
        batch.slots[value_slot] = unpack(std::move(after), type, outlet.type());
        if (outlet.carries(before_slot)) {
            batch.slots[was_absent_slot] = absences(before);
            batch.slots[before_slot] = unpack(std::move(before), type, outlet.type());
        }
        outlet.emit(batch, std::move(changed), out);
    };
    return {add_unpacking(graph, detail::add_latest(graph, packed, std::move(spec)), name + ".unpack", false, apply)};
}

}  // namespace keyline::job
