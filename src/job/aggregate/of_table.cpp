#include "job/aggregate/forms.hpp"
#include "job/aggregate/table_logic.hpp"
#include "row/key.hpp"

namespace keyline::job {
namespace {

using expr::Move;
using row::VectorPtr;

/// What changes of a table, whose rows have been replaced by their arguments, do to its groups.
class GroupMoves {
public:
    /// The change at `rows[i]` belongs to `states[i]`.
    GroupMoves(const AggregateState& state, detail::Pages& pages, const Batch& changes, Rows rows, void* const* states)
        : arguments(row::concatenate(std::array{changes.slots[value_slot], changes.slots[before_slot]})),
          emptied(falses(rows.size())),
          state_(state),
          pages_(pages) {
        const bool has_members = state.form() == AggregateForm::with_members;
        const auto was_absent = changes.slots[was_absent_slot]->values<std::uint8_t>();
        const auto is_absent = changes.slots[is_absent_slot]->values<std::uint8_t>();
        moves.reserve(2 * rows.size());
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const std::uint32_t row = rows[i];
            Move old_row{states[i], kind_if(was_absent[row] == 0, Move::Kind::leaves),
                         static_cast<std::uint32_t>(changes.size + row)};
            Move new_row{states[i], kind_if(is_absent[row] == 0, Move::Kind::enters), row};
            if (has_members) number(changes.slots[origin_slot].get(), old_row, new_row);
            if (old_row.has_record()) moves.push_back(state.count(old_row));
            reports.push_back(moves.size());
            moves.push_back(state.count(new_row));
            emptied->values<std::uint8_t>()[i] = state.has_row(states[i]) ? 0 : 1;
        }
    }

    VectorPtr arguments;
    Array<Move> moves;
    /// For each change, its last move, and whether its group then has no rows.
    RowList reports;
    std::shared_ptr<row::Vector> emptied;

private:
    static Move::Kind kind_if(bool happens, Move::Kind kind) { return happens ? kind : Move::Kind::stays; }

    /// Only a member can leave: the group may have expired since the row came. With no `origins`, it has only one.
    void number(const row::Vector* origins, Move& old_row, Move& new_row) {
        AggregateState::Members& members = state_.members(new_row.state);
        origin_.clear();
        if (origins != nullptr) row::write_key(*origins, new_row.row, origin_);
        const std::string_view origin = stored::view(origin_);
        if (auto found = old_row.has_record() ? members.numbers.find(pages_, origin) : std::nullopt) {
            old_row.number = stored::read_count(*found);
        } else {
            old_row.kind = Move::Kind::stays;
        }
        if (new_row.has_record()) {
            number_.clear();
            stored::write_count(number_, new_row.number = ++members.last_number);
            members.numbers.put(pages_, origin, stored::view(number_));
        } else if (old_row.has_record()) {
            members.numbers.erase(pages_, origin);
        }
    }

    const AggregateState& state_;
    detail::Pages& pages_;
    Array<char> origin_;
    Array<char> number_;
};

/// A row whose result fails stays in its group, since it will be taken out again. The group has no row meanwhile.
class RegroupedLogic final : public TableLogic {
public:
    using TableLogic::TableLogic;

    void apply(Records& in, std::size_t /*begin*/, void* const* states, Produced& out) override {
        Batch batch(in);
        look_back(batch, states);
        RowList rows = all_rows(batch.size);
        const GroupMoves changes(state_, *pages_, batch, rows, states);
        const expr::Inputs groups = state_.groups(batch);
        state_.remember(groups, rows, states);
        batch.slots[value_slot] = state_.aggregation().move(*changes.arguments, changes.moves, changes.reports, *pages_,
                                                            groups, out.failures);
        excuse(out.failures, *changes.emptied);
        aggregates_.explain(out.failures, *batch.key);
        batch.slots[is_absent_slot] = absent_or_failed(changes.emptied, batch.size, out.failures);
        add_old_rows(batch, {});
        out.values = outlet_.column(batch);
        out.rows = std::move(rows);
    }
};

/// Computes only the rows that are left when input ends.
class RegroupedAggregator final : public WindowAggregator {
public:
    using WindowAggregator::WindowAggregator;

    void add(const Records& in, Rows rows, void* const* states, Failures& /*failures*/) override {
        const GroupMoves changes(state_, *pages_, Batch(in), rows, states);
        state_.aggregation().move(*changes.arguments, changes.moves, *pages_);
    }

    void results(const detail::Groups& groups, Produced& out) override {
        const auto emptied =
            flags_where(groups.keys.size(), [&](std::size_t i) { return !state_.has_row(groups.states[i]); });
        const Batch batch = rows_of(groups, emptied, out.failures);
        outlet_.emit(batch, batch.present_rows(), out, batch.key);
    }
};

/// An aggregate of a table's present rows.
class AggregateOfTable final : public Step {
public:
    explicit AggregateOfTable(const StepSite& site)
        : aggregates_(site, site.input.variables, true),
          ttl_(site.ttl()),
          has_members_(ttl_ || aggregates_.aggregation().depends_on_order()),
          state_(aggregates_.state(has_members_ ? AggregateForm::with_members : AggregateForm::removable)) {
        shape_ = table_of(aggregates_, ttl_.has_value());
        shape_.table->deletes |= site.input.table->deletes || site.rejects;
    }

    Needs needs(const Needs& later) const override {
        Needs needs = aggregates_.running_needs(later);
        needs.before = needs.each_change = needs.takes_rows_out = true;
        return has_members_ ? needs.add(Needs::whole_value()) : needs;
    }

    Flow build(const Wiring& wiring) const override {
        if (aggregates_.settles(wiring.later)) {
            const auto make = [this, outlet = Outlet(shape_, wiring.later)] {
                return std::make_unique<RegroupedAggregator>(aggregates_, *state_, outlet);
            };
            detail::WindowSpec spec;
            spec.name = aggregates_.name();
            spec.make = make;
            spec.state = aggregates_.spec_of(state_);
            return {.node = detail::add_window(wiring.graph, add_arguments(wiring), std::move(spec)), .settled = true};
        }
        const auto make = [this, later = wiring.later] {
            return std::make_unique<RegroupedLogic>(aggregates_, *state_, shape_, later);
        };
        return {detail::add_keyed(wiring.graph, add_arguments(wiring), aggregates_.vacating(state_, make, ttl_))};
    }

private:
    /// Replaces the old and new rows by their arguments. A row for which those fail is in no group.
    detail::NodeId add_arguments(const Wiring& wiring) const {
        const Shape changes{
            .value = aggregates_.aggregation().argument_type(),
            .table =
                TableShape{.deletes = true, .is_regrouped = has_members_ && aggregates_.input().table->is_regrouped}};
        const Needs carried =
            Needs{.uses = {aggregates_.variables_for(wiring.later)}, .before = true}.add(Needs::whole_value());
        const auto apply = [this, outlet = Outlet(changes, carried)](Batch& batch, Produced& out) {
            const Array<std::uint8_t> differs = differences(batch);
            Failures set_aside_when_new;
            replace(batch, before_slot, was_absent_slot, set_aside_when_new);
            replace(batch, value_slot, is_absent_slot, out.failures);
            out.rows = real_changes(batch, differs);
            out.values = outlet.column(batch);
            if (out.rows->size() != batch.size) out.values = out.values->copy(*out.rows);
        };
        const std::string& name = aggregates_.name();
        return with_keys(wiring.graph,
                         add_stateless(wiring.graph, wiring.input().node, name + ".arguments", false, apply),
                         aggregates_.input(), name);
    }

    void replace(Batch& batch, Slot row, Slot absent, Failures& failures) const {
        batch.slots[row] = aggregates_.arguments(batch, row, failures);
        if (batch.slots[absent]) excuse(failures, *batch.slots[absent]);
        batch.slots[absent] = absent_or_failed(batch.slots[absent], batch.size, failures);
    }

    /// A row that stays the same must keep its place in the order, and must not keep its group alive.
    Array<std::uint8_t> differences(const Batch& batch) const {
        Array<std::uint8_t> differs(batch.size);
        std::ranges::fill(differs, has_members_ ? 0 : 1);
        if (has_members_) mark_differences(*batch.slots[before_slot], *batch.slots[value_slot], differs);
        return differs;
    }

    static RowList real_changes(const Batch& batch, Array<std::uint8_t> differs) {
        const auto was_absent = batch.slots[was_absent_slot]->values<std::uint8_t>();
        const auto is_absent = batch.slots[is_absent_slot]->values<std::uint8_t>();
        for (std::size_t row = 0; row < batch.size; ++row) {
            if ((was_absent[row] | is_absent[row]) != 0) differs[row] = was_absent[row] ^ is_absent[row];
        }
        return rows_where(differs);
    }

    Aggregates aggregates_;
    std::optional<detail::TimeToLive> ttl_;
    bool has_members_;
    std::shared_ptr<const AggregateState> state_;
};

}  // namespace

std::unique_ptr<Step> make_aggregate_of_table(const StepSite& site) { return std::make_unique<AggregateOfTable>(site); }

}  // namespace keyline::job
