#include "job/aggregate/forms.hpp"
#include "job/flow/batch_part.hpp"
#include "job/flow/key_chains.hpp"
#include "state/states.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

/// A key's tally is how many records it has had since its window began.
class CountLogic final : public detail::Logic {
public:
    CountLogic(const Aggregates& aggregates, const AggregateState& state, CountWindow window, Outlet outlet)
        : aggregates_(aggregates), state_(state), window_(window), outlet_(std::move(outlet)) {}

    void bind(detail::Pages& pages) override { pages_ = &pages; }

    void apply(Records& in, std::size_t /*begin*/, void* const* states, Produced& out) override {
        Batch whole(in);
        const row::VectorPtr arguments = std::exchange(whole.slots[value_slot], nullptr);
        RowList counted;
        RowList completing;
        for (std::uint32_t row = 0; row < whole.size; ++row) {
            std::int64_t& tally = AggregateState::tally(states[row]);
            if (++tally <= window_.count) counted.push_back(row);
            if (tally == window_.count) completing.push_back(row);
            if (tally == window_.every) tally = 0;
        }
        state_.remember(state_.groups(whole), counted, states);

        state::States room(state_, completing.size());
        const Array<void*> complete = detach(completing, states, room);
        const Array<void*> targets = targets_of(counted, completing, complete, {states, whole.size});
        state_.aggregation().add(*arguments, counted, targets.data(), pages_);
        if (completing.empty()) {
            out.rows.emplace();
            return;
        }

        BatchPart part(whole, std::move(completing), states);
        part.batch.slots[value_slot] =
            state_.aggregation().results(complete.data(), pages_, state_.groups(part.batch), out.failures);
        for (void* body : complete) state_.aggregation().discard(body, *pages_);
        aggregates_.explain(out.failures, *part.batch.key);
        part.emit(outlet_, all_rows(complete.size()), out);
    }

private:
    /// Moves the aggregates of each window that this batch completes out of its key's state, which then starts afresh.
    Array<void*> detach(Rows completing, void* const* states, state::States& room) const {
        const std::size_t size = state_.aggregation().state_size();
        Array<void*> bodies;
        for (const std::uint32_t row : completing) {
            bodies.push_back(state_.body(room.add_initial()));
            std::memcpy(bodies.back(), state_.body(states[row]), size);
            std::memset(state_.body(states[row]), 0, size);
        }
        return bodies;
    }

    /// A row goes to the next window that its key completes, or else to the key's state.
    Array<void*> targets_of(Rows counted, Rows completing, std::span<void* const> complete,
                            std::span<void* const> states) {
        chains_.link(states);
        Array<void*> next;
        for (void* state : chains_.states()) next.push_back(state_.body(state));
        Array<void*> targets(counted.size());
        for (std::size_t i = counted.size(), left = completing.size(); i-- > 0;) {
            void*& target = next[chains_.state_of()[counted[i]]];
            if (left != 0 && completing[left - 1] == counted[i]) target = complete[--left];
            targets[i] = target;
        }
        return targets;
    }

    const Aggregates& aggregates_;
    const AggregateState& state_;
    CountWindow window_;
    Outlet outlet_;
    detail::Pages* pages_ = nullptr;
    KeyChains chains_;
};

/// Count windows that do not overlap, so that no record has to be kept or taken out again.
class CountAggregate final : public Step {
public:
    CountAggregate(const StepSite& site, CountWindow window)
        : window_(window),
          aggregates_(site, variables_without_window(site.input)),
          state_(aggregates_.state(AggregateForm::counted)),
          ttl_(site.ttl()) {
        shape_ = results_of(aggregates_, variables_without_window(site.input));
    }

    Needs needs(const Needs& later) const override { return aggregates_.running_needs(later); }

    Flow build(const Wiring& wiring) const override {
        aggregates_.warn_if_interleaved(wiring);
        const auto make = [this, outlet = Outlet(shape_, wiring.later)] {
            return std::make_unique<CountLogic>(aggregates_, *state_, window_, outlet);
        };
        detail::KeyedSpec spec = aggregates_.vacating(state_, make, ttl_);
        spec.state.definition += fmt::format(", over {} records of every {}", window_.count, window_.every);
        const detail::NodeId arguments = aggregates_.add_arguments(wiring, aggregates_.variables_for(wiring.later));
        return {detail::add_keyed(wiring.graph, arguments, std::move(spec))};
    }

private:
    CountWindow window_;
    Aggregates aggregates_;
    std::shared_ptr<const AggregateState> state_;
    std::optional<detail::TimeToLive> ttl_;
};

}  // namespace

std::unique_ptr<Step> make_count_aggregate(const StepSite& site, CountWindow window) {
    return std::make_unique<CountAggregate>(site, window);
}

}  // namespace keyline::job
