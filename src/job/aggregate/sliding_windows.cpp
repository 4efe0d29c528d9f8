#include "dataflow/windows/windowing.hpp"
#include "job/aggregate/forms.hpp"
#include "job/flow/batch_part.hpp"
#include "job/flow/packing.hpp"
#include "row/column.hpp"

#include <keyline/detail/window_moves.hpp>

namespace keyline::job {
namespace {

using detail::WindowMove;
using expr::Move;
using row::VectorPtr;

Move::Kind kind_of(const WindowMove& move) {
    return move.adds()                             ? Move::Kind::enters
           : move.action == WindowMove::remove_all ? Move::Kind::clears
                                                   : Move::Kind::leaves;
}

/// Follows the steps by which the core moves each key's window.
class SlidingLogic final : public detail::Logic {
public:
    SlidingLogic(const Aggregates& aggregates, const AggregateState& state, bool keeps_fields, Outlet outlet)
        : aggregates_(aggregates), state_(state), keeps_fields_(keeps_fields), outlet_(std::move(outlet)) {}

    void bind(detail::Pages& pages) override { pages_ = &pages; }

    void apply(Records& in, std::size_t /*begin*/, void* const* states, Produced& out) override {
        const PackedRows& steps = PackedRows::in(in.values);
        const expr::Aggregation& aggregation = state_.aggregation();
        Array<Move> moves;
        ByteRows records;
        RowList reports;
        RowList reporting_moves;
        for (std::uint32_t row = 0; row < in.size; ++row) {
            for (std::string_view rest = steps.parts[0][row]; !rest.empty();) {
                const WindowMove move = WindowMove::read(rest);
                moves.push_back(
                    state_.count({states[row], kind_of(move), static_cast<std::uint32_t>(moves.size()), move.number}));
                records.push_back(move.record);
            }
            if (steps.tag(row) != PackedRows::reports) continue;
            reports.push_back(row);
            reporting_moves.push_back(static_cast<std::uint32_t>(moves.size() - 1));
        }
        const VectorPtr arguments =
            unpack(std::move(records), aggregation.argument_type(), aggregation.argument_type());
        if (reports.empty()) {
            aggregation.move(*arguments, moves, *pages_);
            out.rows.emplace();
            return;
        }

        Batch whole(in.size);
        whole.key = row::RowColumn::in(in.keys).vectors.front();
        whole.times = in.times;
        BatchPart part(whole, reports, states);
        Batch& batch = part.batch;
        std::ranges::copy(row::RowColumn::in(steps.riders.front()).vectors, batch.slots.begin());
        const expr::Inputs groups = state_.groups(batch);
        state_.remember(groups, all_rows(batch.size), part.states.data());
        const VectorPtr results = aggregation.move(*arguments, moves, reporting_moves, *pages_, groups, out.failures);
        batch.slots[value_slot] = keeps_fields_ ? combine(outlet_.type(), *batch.slots[value_slot], *results) : results;
        aggregates_.explain(out.failures, *batch.key);
        part.emit(outlet_, all_rows(batch.size), out);
    }

private:
    const Aggregates& aggregates_;
    const AggregateState& state_;
    bool keeps_fields_;
    Outlet outlet_;
    detail::Pages* pages_ = nullptr;
};

/// A trailing window, or count windows that overlap. The core keeps the arguments of the records that are in a window.
class SlidingAggregate final : public Step {
public:
    SlidingAggregate(const StepSite& site, detail::SlidingSpec window)
        : window_(std::move(window)),
          aggregates_(site, variables_without_window(site.input), true),
          state_(aggregates_.state(AggregateForm::removable)) {
        shape_ = results_of(aggregates_, variables_without_window(site.input));
        window_.step =
            packed_step(site.name + "/records", aggregates_.stored_arguments(), shape_.key_type(), site.ttl());
        window_.step.description = Description{.kind = Description::Kind::waiting, .key = shape_.key_type()}.encode();
        if (!keeps_fields()) return;
        site.need_record();
        shape_.value = with_fields(site.input.value, shape_.value.fields());
    }

    Needs needs(const Needs& later) const override { return aggregates_.running_needs(later).add(riding(later).uses); }

    Flow build(const Wiring& wiring) const override {
        aggregates_.warn_if_interleaved(wiring);
        const auto apply = [this, rider = Outlet(aggregates_.input(), riding(wiring.later))](Batch& batch,
                                                                                             Produced& out) {
            auto rows = packed_rows(pack(*aggregates_.arguments(batch, value_slot, out.failures)));
            rows->riders.push_back(rider.column(batch));
            emit_packed(std::move(rows), batch.size, out);
        };
        const std::string& name = aggregates_.name();
        detail::NodeId node = with_keys(wiring.graph, wiring.input().node, aggregates_.input(), name);
        node = detail::add_sliding(wiring.graph, add_stateless(wiring.graph, node, name + ".arguments", false, apply),
                                   window_);

        const auto make = [this, outlet = Outlet(shape_, wiring.later)] {
            return std::make_unique<SlidingLogic>(aggregates_, *state_, keeps_fields(), outlet);
        };
        return {detail::add_keyed(wiring.graph, node, aggregates_.vacating(state_, make, std::nullopt))};
    }

private:
    bool keeps_fields() const { return window_.span != 0; }

    /// What goes on from a record to its result.
    Needs riding(const Needs& later) const {
        Needs needs{{aggregates_.variables_for(later)}};
        if (!keeps_fields()) return needs;
        std::set<std::string> added;
        for (const row::Field& field : aggregates_.aggregation().type().fields()) added.insert(field.name);
        return needs.add(later.without_fields(aggregates_.input().value, added).uses);
    }

    detail::SlidingSpec window_;
    Aggregates aggregates_;
    std::shared_ptr<const AggregateState> state_;
};

}  // namespace

std::unique_ptr<Step> make_trailing_aggregate(const StepSite& site, Micros span) {
    return std::make_unique<SlidingAggregate>(site, detail::SlidingSpec{.span = span});
}

std::unique_ptr<Step> make_overlapping_count_aggregate(const StepSite& site, CountWindow window) {
    return std::make_unique<SlidingAggregate>(site, detail::SlidingSpec{.count = window.count, .every = window.every});
}

}  // namespace keyline::job
