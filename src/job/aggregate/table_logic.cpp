#include "job/aggregate/table_logic.hpp"

#include "row/column.hpp"

namespace keyline::job {
namespace {

using row::VectorPtr;

class RunningLogic final : public TableLogic {
public:
    RunningLogic(const Aggregates& aggregates, const AggregateState& state, const Shape& table, const Needs& later,
                 bool rejects)
        : TableLogic(aggregates, state, table, later), rejects_(rejects) {}

    void apply(Records& in, std::size_t /*begin*/, void* const* states, Produced& out) override {
        Batch batch(in);
        const VectorPtr arguments = std::exchange(batch.slots[value_slot], nullptr);
        look_back(batch, states);
        batch.slots[value_slot] = state_.add_running(*arguments, batch, states, *pages_, rejects_, out.failures);
        aggregates_.explain(out.failures, *batch.key);
        if (outlet_.carries(before_slot)) batch.slots[is_absent_slot] = falses(batch.size);
        add_old_rows(batch, out.failures);
        outlet_.emit(batch, out);
    }

private:
    bool rejects_;
};

}  // namespace

void TableLogic::expire(const detail::Groups& groups, Produced& out) {
    if (!table_.table->deletes) return;
    const VectorPtr keys = row::read_keys(table_.key_type(), groups.keys);
    Batch batch = outlet_.carries(before_slot) ? old_rows(keys, groups.states) : Batch(keys->size());
    const auto deleted = flags_where(batch.size, [&](std::size_t i) { return state_.has_row(groups.states[i]); });
    batch.slots[value_slot] = row::all_null(outlet_.type(), batch.size);
    batch.slots[is_absent_slot] = deleted;
    outlet_.emit(batch, rows_where(deleted->values<std::uint8_t>()), out);
}

void TableLogic::look_back(const Batch& batch, void* const* states) {
    if (!outlet_.carries(before_slot)) return;
    chains_.link({states, batch.size});
    initial_ = old_rows(row::take(*batch.key, chains_.last_rows()), chains_.states().data());
}

void TableLogic::add_old_rows(Batch& batch, const Failures& passed_over) {
    if (!initial_) return;
    const RowList predecessors = chains_.predecessors(passed_over);
    for (const auto& [old, now] : {std::pair(before_slot, value_slot), std::pair(was_absent_slot, is_absent_slot)}) {
        const VectorPtr all = row::concatenate(std::array{initial_->slots[old], batch.slots[now]});
        batch.slots[old] = row::take(*all, predecessors);
    }
    initial_.reset();
}

Batch TableLogic::old_rows(VectorPtr keys, void* const* states) const {
    Failures failures;
    Batch batch = state_.results(std::move(keys), states, {}, {}, pages_, failures);
    const auto absent = flags_where(batch.size, [&](std::size_t i) { return !state_.has_row(states[i]); });
    batch.slots[before_slot] = batch.slots[value_slot];
    batch.slots[was_absent_slot] = absent_or_failed(absent, batch.size, failures);
    return batch;
}

detail::Factory<detail::Logic> running_logic(const Aggregates& aggregates, const AggregateState& state,
                                             const Shape& table, const Needs& later, bool rejects) {
    return [&aggregates, &state, &table, later, rejects] {
        return std::make_unique<RunningLogic>(aggregates, state, table, later, rejects);
    };
}

}  // namespace keyline::job
