#include "job/aggregates.hpp"
#include "job/key_chains.hpp"
#include "job/steps/steps.hpp"

namespace keyline::job {
namespace {

using row::VectorPtr;

/// An aggregate with no window: a table that every record changes.
///
/// A key's row is not stored, but computed again from its state when a later step needs it as an old row. So that it
/// can be, a state starts with a header of words: whether the key has a row, and the record variables that it read.
class RunningAggregate final : public Step {
public:
    explicit RunningAggregate(const StepSite& site)
        : name_(site.name), rejects_(site.rejects), aggregates_(site, site.input.variables) {
        shape_ = site.input;
        shape_.value = aggregation().type();
        shape_.key = shape_.key_type();
        shape_.table = TableShape{.ever_changing = aggregates_.counts()};
        const expr::Scope& scope = aggregates_.result_scope();
        for (std::size_t i = 0; i < scope.size(); ++i) {
            if (shape_.variables.contains(scope[i].name) &&
                aggregation().result_uses().variables.contains(scope[i].name)) {
                remembered_.push_back(i);
            }
        }
    }

    Needs needs(const Needs& later) const override {
        return Needs{{variables_for(later)}}.add(aggregation().record_uses());
    }

    Flow build(const Wiring& wiring) const override {
        if (!wiring.later.each_change && remembered_.empty() && !(rejects_ && aggregation().can_fail())) {
            return {.node = aggregates_.add_window(wiring, {}, shape_), .settled = true};
        }
        aggregates_.warn_if_interleaved(wiring);
        auto logic = logic_of([this, outlet = Outlet(shape_, wiring.later), chains = KeyChains()](
                                  Records& in, std::size_t, void* const* states, Produced& out) mutable {
            Batch batch(in);
            change(batch, {states, batch.size}, outlet.carries(before_slot) ? &chains : nullptr, out.failures);
            outlet.emit(batch, out);
        });
        std::string kind = "running results";
        for (const std::size_t variable : remembered_) kind += " with $" + aggregates_.result_scope()[variable].name;
        return {detail::add_keyed(wiring.graph, aggregates_.add_arguments(wiring, variables_for(wiring.later)),
                                  {.step = {.name = name_, .make = std::move(logic)},
                                   .state = aggregates_.state(kind, header_words() * sizeof(std::int64_t))})};
    }

private:
    const expr::Aggregation& aggregation() const { return aggregates_.aggregation(); }
    std::size_t header_words() const { return 1 + remembered_.size(); }
    static std::int64_t* header(void* state) { return static_cast<std::int64_t*>(state); }

    /// The record variables that the results or later steps read.
    std::set<std::string> variables_for(const Needs& later) const {
        return Needs(later).add(aggregation().result_uses()).without_value().uses.variables;
    }

    Array<void*> past_headers(std::span<void* const> states) const {
        Array<void*> bodies(states.size());
        for (std::size_t i = 0; i < states.size(); ++i) bodies[i] = header(states[i]) + header_words();
        return bodies;
    }

    /// Turns a batch of arguments into one of changes, which have old rows if there are `chains` to find them with.
    void change(Batch& batch, std::span<void* const> states, KeyChains* chains, Failures& failures) const {
        const VectorPtr arguments = std::exchange(batch.slots[value_slot], nullptr);
        const expr::Inputs groups = batch.inputs(aggregates_.result_scope(), aggregation().result_uses());
        VectorPtr initial;
        std::shared_ptr<row::Vector> initially_absent;
        if (chains != nullptr) {
            chains->link(states);
            initially_absent = falses(chains->states().size() + batch.size);
            initial = present_rows(groups, *chains, initially_absent->values<std::uint8_t>());
        }
        const VectorPtr rows =
            aggregation().add_running(*arguments, past_headers(states).data(), groups, rejects_, failures);
        aggregates_.explain(failures, *batch.key);
        remember(groups, states, failures);
        batch.slots[value_slot] = rows;
        if (chains == nullptr) return;
        const RowList predecessors = chains->predecessors(failures);
        batch.slots[before_slot] = row::take(*row::concatenate(std::array{initial, rows}), predecessors);
        batch.slots[was_absent_slot] = row::take(*initially_absent, predecessors);
    }

    /// The row of each of the batch's keys before the batch. Sets `absent` for those that have none.
    VectorPtr present_rows(const expr::Inputs& groups, const KeyChains& chains, std::span<std::uint8_t> absent) const {
        const auto states = chains.states();
        RowList any_row(states.size());
        for (std::uint32_t row = 0; row < groups.size; ++row) any_row[chains.state_of()[row]] = row;
        expr::Inputs inputs = take(groups, any_row);
        Array<std::int64_t> words(states.size());
        for (std::size_t word = 0; word < remembered_.size(); ++word) {
            for (std::size_t i = 0; i < states.size(); ++i) words[i] = header(states[i])[1 + word];
            VectorPtr& variable = inputs.variables[remembered_[word]];
            variable = numbers(variable->type().kind(), words);
        }
        Failures failures;
        VectorPtr rows = aggregation().results(past_headers(states).data(), inputs, failures);
        for (std::size_t i = 0; i < states.size(); ++i) absent[i] = header(states[i])[0] == 0 ? 1 : 0;
        for (const Failure& failure : failures) absent[failure.row] = 1;
        return rows;
    }

    void remember(const expr::Inputs& groups, std::span<void* const> states, const Failures& failures) const {
        RowList rows = all_rows(states.size());
        remove_failed(rows, failures);
        for (const std::uint32_t row : rows) header(states[row])[0] = 1;
        for (std::size_t word = 0; word < remembered_.size(); ++word) {
            const auto values = groups.variables[remembered_[word]]->values<std::int64_t>();
            for (const std::uint32_t row : rows) header(states[row])[1 + word] = values[row];
        }
    }

    std::string name_;
    bool rejects_;
    Aggregates aggregates_;
    std::vector<std::size_t> remembered_;  // Places in the result scope.
};

}  // namespace

std::unique_ptr<Step> make_aggregate(const StepSite& site) {
    if (site.entries.find("window") != nullptr) return make_windowed_aggregate(site);
    return std::make_unique<RunningAggregate>(site);
}

}  // namespace keyline::job
