#include "job/aggregates.hpp"
#include "job/key_chains.hpp"
#include "job/steps/steps.hpp"
#include "row/column.hpp"

namespace keyline::job {
namespace {

using row::VectorPtr;

/// Turns batches of arguments, and keys that expire, into a table's changes.
class RunningLogic final : public detail::Logic {
public:
    RunningLogic(const Aggregates& aggregates, const AggregateState& state, row::Type key, Outlet outlet, bool rejects)
        : aggregates_(aggregates), state_(state), key_(std::move(key)), outlet_(std::move(outlet)), rejects_(rejects) {}

    void bind(detail::Pages& pages) override { pages_ = &pages; }

    void apply(Records& in, std::size_t /*begin*/, void* const* states, Produced& out) override {
        Batch batch(in);
        const VectorPtr arguments = std::exchange(batch.slots[value_slot], nullptr);
        const std::optional<Batch> initial =
            outlet_.carries(before_slot) ? std::optional(rows_before(batch, states)) : std::nullopt;
        const VectorPtr rows = state_.add_running(*arguments, batch, states, *pages_, rejects_, out.failures);
        aggregates_.explain(out.failures, *batch.key);
        batch.slots[value_slot] = rows;
        if (initial) {
            const RowList predecessors = chains_.predecessors(out.failures);
            const auto earlier = [&](Slot slot, const VectorPtr& in_batch) {
                return row::take(*row::concatenate(std::array{initial->slots[slot], in_batch}), predecessors);
            };
            batch.slots[before_slot] = earlier(before_slot, rows);
            batch.slots[was_absent_slot] = earlier(was_absent_slot, falses(batch.size));
        }
        if (outlet_.carries(is_absent_slot)) batch.slots[is_absent_slot] = falses(batch.size);
        outlet_.emit(batch, out);
    }

    void expire(const detail::Groups& groups, Produced& out) override {
        const VectorPtr keys = row::read_keys(key_, groups.keys);
        Batch batch = outlet_.carries(before_slot) ? old_rows(keys, groups.states) : Batch(keys->size());
        const auto deleted = falses(batch.size);
        for (std::size_t i = 0; i < batch.size; ++i) {
            deleted->values<std::uint8_t>()[i] = state_.has_row(groups.states[i]) ? 1 : 0;
        }
        batch.slots[value_slot] = row::all_null(outlet_.type(), batch.size);
        batch.slots[is_absent_slot] = deleted;
        outlet_.emit(batch, rows_where(deleted->values<std::uint8_t>()), out);
    }

private:
    /// The row that each of the batch's keys has before it, in the order of `chains_`.
    Batch rows_before(const Batch& batch, void* const* states) {
        chains_.link({states, batch.size});
        return old_rows(row::take(*batch.key, chains_.last_rows()), chains_.states().data());
    }

    /// The states' present rows, as the old rows of changes.
    Batch old_rows(VectorPtr keys, void* const* states) const {
        Failures failures;
        Batch batch = state_.results(std::move(keys), states, {}, {}, pages_, failures);
        const auto absent = falses(batch.size);
        const auto flags = absent->values<std::uint8_t>();
        for (std::size_t i = 0; i < batch.size; ++i) flags[i] = state_.has_row(states[i]) ? 0 : 1;
        for (const Failure& failure : failures) flags[failure.row] = 1;
        batch.slots[before_slot] = batch.slots[value_slot];
        batch.slots[was_absent_slot] = absent;
        return batch;
    }

    const Aggregates& aggregates_;
    const AggregateState& state_;
    row::Type key_;
    Outlet outlet_;
    bool rejects_;
    detail::Pages* pages_ = nullptr;
    KeyChains chains_;
};

/// An aggregate with no window: a table that every record changes.
class RunningAggregate final : public Step {
public:
    explicit RunningAggregate(const StepSite& site)
        : name_(site.name),
          rejects_(site.rejects),
          aggregates_(site, site.input.variables),
          state_(aggregates_.state(true)),
          ttl_(site.ttl()) {
        shape_ = site.input;
        shape_.value = aggregation().type();
        shape_.key = shape_.key_type();
        shape_.table = TableShape{.deletes = ttl_.has_value(), .ever_changing = aggregates_.counts()};
        // An expiry has a time, but no record to take the other variables from.
        if (ttl_) std::erase_if(shape_.variables, [](const std::string& name) { return name != "time"; });
    }

    Needs needs(const Needs& later) const override {
        return Needs{{variables_for(later)}}.add(aggregation().record_uses());
    }

    Flow build(const Wiring& wiring) const override {
        const bool can_settle = !ttl_ && state_->remembered().empty() && !(rejects_ && aggregation().can_fail());
        if (can_settle && !wiring.later.each_change) {
            return {.node = aggregates_.add_window(wiring, {}, shape_), .settled = true};
        }
        aggregates_.warn_if_interleaved(wiring);
        const auto make = [this, outlet = Outlet(shape_, wiring.later)] {
            return std::make_unique<RunningLogic>(aggregates_, *state_, shape_.key_type(), outlet, rejects_);
        };
        return {add_stateful(wiring.graph, aggregates_.add_arguments(wiring, variables_for(wiring.later)), name_, make,
                             aggregates_.spec_of(state_), shape_.key_type(), ttl_)};
    }

private:
    const expr::Aggregation& aggregation() const { return aggregates_.aggregation(); }

    /// The record variables that the results or later steps read.
    std::set<std::string> variables_for(const Needs& later) const {
        return Needs(later).add(aggregation().result_uses()).without_value().uses.variables;
    }

    std::string name_;
    bool rejects_;
    Aggregates aggregates_;
    std::shared_ptr<const AggregateState> state_;
    std::optional<detail::TimeToLive> ttl_;
};

}  // namespace

std::unique_ptr<Step> make_aggregate(const StepSite& site) {
    if (site.entries.find("window") != nullptr) return make_windowed_aggregate(site);
    return std::make_unique<RunningAggregate>(site);
}

}  // namespace keyline::job
