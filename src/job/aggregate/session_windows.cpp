#include "dataflow/windows/windowing.hpp"
#include "job/aggregate/forms.hpp"
#include "job/tables/latest.hpp"
#include "row/column.hpp"

namespace keyline::job {
namespace {

/// Gives the running results of sessions as upserts.
class SessionUpserts final : public WindowAggregator {
public:
    using WindowAggregator::WindowAggregator;

    void results(const detail::Groups& groups, Produced& out) override {
        const auto gone = falses(groups.keys.size());
        std::ranges::copy(groups.gone, gone->values<std::uint8_t>().begin());
        const Batch batch = rows_of(groups, gone, out.failures);
        outlet_.emit(batch, out, window_keys(key_, batch.key, batch.slots[window_start_slot]));
    }

private:
    row::Type key_ = window_key_type(aggregates_.input().key_type());
};

class Sessions final : public Step {
public:
    Sessions(const StepSite& site, Micros gap, bool updates) : gap_(gap), aggregates_(site, window_variables()) {
        if (updates) {
            shape_ = window_table_of(aggregates_, window_variables());
            shape_.table->deletes = true;  // A record may join two sessions, or make one start sooner.
        } else {
            shape_ = results_of(aggregates_, window_variables());
            shape_.end_interleaving(site.name);
        }
    }

    Needs needs(const Needs& /*later*/) const override {
        return aggregates_.closing_needs().add(Needs{.ordered = shape_.table.has_value()});
    }

    Flow build(const Wiring& wiring) const override {
        if (shape_.table || aggregates_.aggregation().depends_on_order()) aggregates_.warn_if_interleaved(wiring);
        const detail::NodeId arguments = aggregates_.add_arguments(wiring, {});
        if (!shape_.table) return {detail::add_sessions(wiring.graph, arguments, spec_for(wiring.later))};

        detail::SessionSpec spec = spec_for({});
        spec.gives = detail::SessionSpec::Gives::updates;
        spec.window.make = [this, state = aggregates_.state(AggregateForm::windowed),
                            outlet = Outlet(shape_, LatestTable::needs(wiring.later))] {
            return std::make_unique<SessionUpserts>(aggregates_, *state, outlet);
        };
        LatestTable rows{.name = aggregates_.name() + "/rows", .shape = shape_, .expiry_deletes = false};
        // A session closes when the watermark has passed its end.
        if (shape_.has_watermark) rows.ttl = {gap_ + 1};
        return rows.add(wiring.graph, detail::add_sessions(wiring.graph, arguments, std::move(spec)), wiring.later);
    }

private:
    detail::SessionSpec spec_for(const Needs& later) const {
        detail::SessionSpec spec{.window = aggregates_.window_spec({}, shape_, later), .gap = gap_};
        Description description = Description::decode(spec.window.state.description);
        description.kind = Description::Kind::further_aggregate;
        description.session_gap = gap_;
        spec.window.state.description = description.encode();
        spec.read_keys = key_reader(aggregates_.input().key_type());
        spec.pack = [](const Records& in, ByteRows& out) { detail::append(out, pack(*Batch(in).slots[value_slot])); };
        spec.unpack = [type = aggregates_.aggregation().argument_type()](const ByteRows& packed) {
            return row::RowColumn::of(unpack(packed, type, type));
        };
        if (!spec.window.merges) spec.window.state.definition += ", from " + aggregates_.stored_arguments();
        return spec;
    }

    Micros gap_;
    Aggregates aggregates_;
};

}  // namespace

std::unique_ptr<Step> make_session_aggregate(const StepSite& site, Micros gap, bool updates) {
    return std::make_unique<Sessions>(site, gap, updates);
}

}  // namespace keyline::job
