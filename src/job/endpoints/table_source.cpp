#include "job/endpoints/table_source.hpp"

#include "dataflow/time/lent_time.hpp"
#include "io/upserts.hpp"
#include "job/tables/latest.hpp"
#include "row/column.hpp"

namespace keyline::job {
namespace {

using io::Operation;
using row::VectorPtr;

/// What `evaluate` gives. Only the changes of which `counts` is true can fail.
auto evaluate_for(const io::Changes& changes, auto counts, Failures& failures, auto evaluate) {
    Failures own;
    auto values = evaluate(own);
    std::erase_if(own, [&](const Failure& failure) { return !counts(changes.operation(failure.row)); });
    add_failures(failures, std::move(own));
    return values;
}

bool has_row(Operation operation) { return operation == Operation::upsert; }
bool has_old_row(Operation operation) { return operation == Operation::remove; }
bool has_key(Operation operation) { return operation != Operation::nothing && operation != Operation::clear; }

Array<Micros> times_of(const TableSource& source, const io::Changes& changes, const Batch& batch, Failures& failures) {
    const auto has_time = source.timed_by_row ? has_row : has_key;
    Array<Micros> times =
        evaluate_for(changes, has_time, failures, [&](Failures& own) { return source.times(batch, own); });
    for (std::size_t row = 0; row < batch.size; ++row) {
        if (!has_time(changes.operation(row))) times[row] = dataflow::no_own_time;
    }
    return times;
}

io::Upserts upserts_of(const TableSource& source, const io::Changes& changes, Batch batch, Failures& failures) {
    if (source.key == nullptr) return {changes, source.wrapping, batch.key, nullptr, failures};
    const auto evaluate = [&](Failures& own) { return source.key->evaluate(batch, own); };
    const VectorPtr keys = evaluate_for(changes, source.wrapping.keyed_by_row ? has_row : has_key, failures, evaluate);
    VectorPtr old_keys;
    if (source.wrapping.keyed_by_row && source.wrapping.envelope == io::Envelope::debezium) {
        batch.slots[value_slot] = changes.before;
        old_keys = evaluate_for(changes, has_old_row, failures, evaluate);
    }
    return {changes, source.wrapping, keys, old_keys, failures};
}

void pack_upserts(const TableSource& source, const Needs& later, Batch batch, Produced& out) {
    const io::Changes changes = io::Changes::in(*batch.slots[value_slot]);
    batch.slots[value_slot] = changes.after;
    if (source.complete) source.complete(batch);
    const Array<Micros> times = source.times ? times_of(source, changes, batch, out.failures) : Array<Micros>();
    io::Upserts upserts = upserts_of(source, changes, batch, out.failures);

    Batch taken(upserts.origins.size());
    for (std::size_t slot = value_slot + 1; slot < slot_count; ++slot) {
        if (batch.slots[slot]) taken.slots[slot] = row::take(*batch.slots[slot], upserts.origins);
    }
    taken.slots[value_slot] = upserts.rows;
    taken.slots[is_absent_slot] = upserts.absent;
    std::unique_ptr<PackedRows> packed = LatestTable::pack(taken, later);
    upserts.add_hints(*packed);
    out.values = std::move(packed);
    out.keys = row::RowColumn::of(upserts.keys);
    if (source.times) out.times = detail::gather(times, upserts.origins);
    out.rows = std::move(upserts.origins);
}

}  // namespace

Flow TableSource::add(detail::Graph& graph, detail::NodeId changes, const Needs& later) const {
    const bool is_debezium = wrapping.envelope == io::Envelope::debezium;
    auto logic = logic_of([source = *this, later](Records& in, std::size_t, void* const*, Produced& out) {
        pack_upserts(source, later, Batch(in), out);
    });
    const detail::NodeId packed = detail::add_transform(graph, changes,
                                                        {.name = name + ".key",
                                                         .make = std::move(logic),
                                                         .sets_keys = true,
                                                         .expands = is_debezium && wrapping.keyed_by_row});

    LatestTable table{.name = name + ".table", .shape = shape, .may_clear = is_debezium};
    if (is_debezium) table.patch = std::bind_front(patch_record, shape.value);
    return table.add_packed(graph, add_watermark(packed), later);
}

}  // namespace keyline::job
