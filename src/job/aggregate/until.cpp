#include "job/aggregate/forms.hpp"
#include "job/flow/batch_part.hpp"
#include "job/tables/fixed_table.hpp"
#include "job/tables/latest.hpp"

namespace keyline::job {
namespace {

using row::VectorPtr;

class UntilLogic final : public detail::Logic {
public:
    UntilLogic(const Aggregates& aggregates, const AggregateState& state, const Formula& condition, Outlet outlet,
               bool rejects)
        : aggregates_(aggregates), state_(state), condition_(condition), outlet_(std::move(outlet)), rejects_(rejects) {
        if (!rejects || !condition.can_fail()) return;
        guard_ = [&condition](const expr::Inputs& results, Failures& failures) {
            condition.evaluate(results, failures);
        };
    }

    void bind(detail::Pages& pages) override { pages_ = &pages; }

    void apply(Records& in, std::size_t /*begin*/, void* const* states, Produced& out) override {
        RowList open;
        for (std::uint32_t row = 0; row < in.size; ++row) {
            if (!state_.is_finished(states[row])) open.push_back(row);
        }
        if (open.empty()) {
            out.rows.emplace();
            return;
        }
        BatchPart part(Batch(in), std::move(open), states);
        Batch& batch = part.batch;
        const VectorPtr arguments = std::exchange(batch.slots[value_slot], nullptr);
        batch.slots[value_slot] =
            state_.add_running(*arguments, batch, part.states.data(), *pages_, rejects_, out.failures, guard_);
        const VectorPtr holds = condition_.evaluate(batch, out.failures);
        RowList finishing = finish(holds->values<std::uint8_t>(), part.states, out.failures);
        aggregates_.explain(out.failures, *batch.key);
        mark_as_new(batch, outlet_);
        part.emit(outlet_, std::move(finishing), out);
    }

    void expire(const detail::Groups& groups, Produced& out) override {
        Batch batch(groups.keys.size());
        const auto deleted =
            flags_where(batch.size, [&](std::size_t i) { return state_.is_finished(groups.states[i]); });
        for (const RecordVariable& variable : record_variables()) {
            if (variable.slot) batch.slots[*variable.slot] = row::all_null(row::Type(variable.kind), batch.size);
        }
        batch.slots[value_slot] = row::all_null(outlet_.type(), batch.size);
        batch.slots[is_absent_slot] = deleted;
        outlet_.emit(batch, rows_where(deleted->values<std::uint8_t>()), out);
    }

private:
    /// Gives each key's first row that holds. What the key's later rows of the batch did is forgotten, failures too.
    RowList finish(std::span<const std::uint8_t> holds, std::span<void* const> states, Failures& failures) const {
        RowList finishing;
        Failures standing;
        auto failure = failures.begin();
        for (std::uint32_t row = 0; row < holds.size(); ++row) {
            if (failure != failures.end() && failure->row == row) {
                if (!state_.is_finished(states[row])) standing.push_back(std::move(*failure));
                ++failure;
            } else if (holds[row] != 0 && !state_.is_finished(states[row])) {
                AggregateState::tally(states[row]) = AggregateState::finished;
                state_.aggregation().clear(state_.body(states[row]), *pages_);
                finishing.push_back(row);
            }
        }
        failures = std::move(standing);
        return finishing;
    }

    const Aggregates& aggregates_;
    const AggregateState& state_;
    const Formula& condition_;
    Outlet outlet_;
    bool rejects_;
    expr::Aggregation::Guard guard_;
    detail::Pages* pages_ = nullptr;
};

/// A table of each key's first result that meets a condition.
class AggregateUntil final : public Step {
public:
    AggregateUntil(const StepSite& site, const YamlNode& condition)
        : rejects_(site.rejects),
          aggregates_(site, site.input.variables),
          state_(aggregates_.state(AggregateForm::until)),
          ttl_(site.ttl()),
          condition_(Formula::single(condition, table_of(aggregates_, false))) {
        condition_.convert(0, row::Type(row::Kind::boolean), "the condition of `until`");
        shape_ = table_of(aggregates_, false);
        shape_.table = TableShape{.deletes = ttl_.has_value(), .is_fixed = true};
    }

    Needs needs(const Needs& later) const override { return aggregates_.running_needs(later); }

    Flow build(const Wiring& wiring) const override {
        aggregates_.warn_if_interleaved(wiring);
        if (!ttl_ || !wiring.later.before) return {add_results(wiring, wiring.later)};
        // The row that expires is wanted, and the marker does not have it.
        const LatestTable rows{.name = aggregates_.name() + "/rows", .shape = shape_};
        return rows.add(wiring.graph, add_results(wiring, LatestTable::needs(wiring.later)), wiring.later);
    }

private:
    detail::NodeId add_results(const Wiring& wiring, const Needs& later) const {
        const auto make = [this, outlet = Outlet(shape_, later)] {
            return std::make_unique<UntilLogic>(aggregates_, *state_, condition_, outlet, rejects_);
        };
        return add_stateful(wiring.graph, aggregates_.add_arguments(wiring, aggregates_.variables_for(later)),
                            aggregates_.name(), make, aggregates_.spec_of(state_), shape_.key_type(), ttl_);
    }

    bool rejects_;
    Aggregates aggregates_;
    std::shared_ptr<const AggregateState> state_;
    std::optional<detail::TimeToLive> ttl_;
    Formula condition_;
};

}  // namespace

std::unique_ptr<Step> make_aggregate_until(const StepSite& site, const YamlNode& condition) {
    return std::make_unique<AggregateUntil>(site, condition);
}

}  // namespace keyline::job
