#include "expr/aggregation.hpp"

#include "expr/aggregates/plan.hpp"
#include "row/row_list.hpp"

namespace keyline::expr {
namespace {

/// One call's share of a batch of arguments. It skips the rows in which one of its own is null, or which have failed.
class CallFeed {
public:
    CallFeed(const AggregateCall& call, const Vector& arguments) : size_(arguments.size()) {
        skip_nulls_of(arguments);
        for (const std::size_t column : call.columns)
            skip_nulls_of(*columns_.emplace_back(arguments.children()[column]));
    }

    Feed feed() const { return {columns_, size_, skipped_}; }

private:
    void skip_nulls_of(const Vector& column) {
        if (!column.may_have_nulls()) return;
        if (skipped_ == nullptr) {
            skipped_ = column.nulls().data();
            return;
        }
        joined_.resize(size_);
        for (std::size_t row = 0; row < size_; ++row) joined_[row] = skipped_[row] | column.nulls()[row];
        skipped_ = joined_.data();
    }

    std::size_t size_;
    std::vector<VectorPtr> columns_;
    const std::uint8_t* skipped_ = nullptr;
    Array<std::uint8_t> joined_;
};

/// The step's results, from what `value_of(call, output)` gives for each call.
template <class ValueOf>
VectorPtr results_from(const AggregationPlan& plan, Inputs groups, Failures& failures, const ValueOf& value_of) {
    Failures found;
    groups.variables.resize(plan.variables);
    for (const AggregateCall& call : plan.calls) {
        groups.variables[call.variable] = value_of(call, Call{{}, groups.size, call.type, found});
    }
    Failures sorted;
    row::add_failures(sorted, std::move(found));
    VectorPtr values = evaluate(plan.result, groups, sorted);
    values = without_failed(std::move(values), sorted);
    row::add_failures(failures, std::move(sorted));
    return values;
}

/// With `journals`, it writes one for each call.
VectorPtr run(const AggregationPlan& plan, const Vector& arguments, void* const* states, Pages* pages,
              const Inputs& groups, Journal* journals, const Aggregation::Guard& guard, Failures& failures) {
    KEYLINE_CHECK(groups.size == arguments.size());
    VectorPtr values = results_from(plan, groups, failures, [&](const AggregateCall& call, const Call& output) {
        Journal* const journal = journals == nullptr ? nullptr : journals++;
        return call.aggregate->add_running(CallFeed(call, arguments).feed(), {states, call.offset, pages}, journal,
                                           output);
    });
    if (guard) {
        Inputs results = groups;
        results.variables.front() = values;
        guard(results, failures);
    }
    return values;
}

/// Runs up to the first row that fails, whose failure it reports. It takes back that row and the ones after it, and
/// gives results up to and including it.
VectorPtr run_to_failure(const AggregationPlan& plan, const Vector& arguments, void* const* states, Pages* pages,
                         const Inputs& groups, const Aggregation::Guard& guard, std::optional<Failure>& failure) {
    std::vector<Journal> journals(plan.calls.size());
    Failures failures;
    VectorPtr values = run(plan, arguments, states, pages, groups, journals.data(), guard, failures);
    if (failures.empty()) return values;
    failure = std::move(failures.front());
    auto journal = journals.begin();
    for (const AggregateCall& call : plan.calls) {
        call.aggregate->undo(CallFeed(call, arguments).feed(), {states, call.offset, pages}, *journal++, failure->row);
    }
    return row::take(*values, row::all_rows(failure->row + 1));
}

void* part_of(void* state, const AggregateCall& call) { return static_cast<char*>(state) + call.offset; }
const void* part_of(const void* state, const AggregateCall& call) {
    return static_cast<const char*>(state) + call.offset;
}

}  // namespace

Aggregation::Aggregation(const std::vector<NamedText>& entries, const Scope& record_scope, const Scope& result_scope)
    : plan_(std::make_shared<AggregationPlan>(entries, record_scope, result_scope)) {}

Aggregation Aggregation::removable() const {
    auto plan = std::make_shared<AggregationPlan>(*plan_);
    for (AggregateCall& call : plan->calls) call.removable = call.aggregate->removable();
    plan->lay_out();
    plan->traits.merges_exactly = false;
    Aggregation other = *this;
    other.plan_ = std::move(plan);
    return other;
}

const row::Type& Aggregation::type() const { return plan_->result.type(); }
const Uses& Aggregation::record_uses() const { return plan_->record_uses; }
const Uses& Aggregation::result_uses() const { return plan_->result_uses; }
const row::Type& Aggregation::argument_type() const { return plan_->arguments.type(); }
const std::string& Aggregation::definition() const { return plan_->definition; }
std::size_t Aggregation::state_size() const { return plan_->traits.state_size; }
bool Aggregation::owns_memory() const { return plan_->traits.owns_memory; }
bool Aggregation::merges_exactly() const { return plan_->traits.merges_exactly; }
bool Aggregation::depends_on_order() const { return plan_->traits.depends_on_order; }
bool Aggregation::can_fail() const { return plan_->traits.can_fail; }

row::VectorPtr Aggregation::arguments(const Inputs& records, Failures& failures) const {
    return evaluate(plan_->arguments, records, failures);
}

void Aggregation::destroy(void* state) const {
    for (const AggregateCall& call : plan_->calls) call.accumulator().destroy(part_of(state, call));
}

void Aggregation::discard(const void* state, Pages& pages) const {
    for (const AggregateCall& call : plan_->calls) call.accumulator().discard(part_of(state, call), pages);
}

void Aggregation::clear(void* state, Pages& pages) const {
    for (const AggregateCall& call : plan_->calls) call.accumulator().clear(part_of(state, call), pages);
}

std::size_t Aggregation::heap_bytes(const void* state) const {
    std::size_t bytes = 0;
    for (const AggregateCall& call : plan_->calls) bytes += call.accumulator().heap_bytes(part_of(state, call));
    return bytes;
}

void Aggregation::encode(const void* state, Array<char>& out) const {
    for (const AggregateCall& call : plan_->calls) call.accumulator().encode(part_of(state, call), out);
}

void Aggregation::decode(std::string_view bytes, void* zeroed_state) const {
    packed::Source in{bytes};
    try {
        for (const AggregateCall& call : plan_->calls) call.accumulator().decode(in, part_of(zeroed_state, call));
        if (!in.rest.empty()) packed::throw_malformed();
    } catch (...) {
        destroy(zeroed_state);
        std::memset(zeroed_state, 0, state_size());
        throw;
    }
}

void Aggregation::add(const row::Vector& arguments, Rows rows, void* const* states, Pages* pages) const {
    for (const AggregateCall& call : plan_->calls)
        call.aggregate->add(CallFeed(call, arguments).feed(), rows, {states, call.offset, pages});
}

void Aggregation::merge(std::span<void* const> into, const void* const* from) const {
    KEYLINE_CHECK(merges_exactly());
    for (const AggregateCall& call : plan_->calls) {
        call.aggregate->merge({into.data(), call.offset}, {const_cast<void* const*>(from), call.offset}, into.size());
    }
}

row::VectorPtr Aggregation::results(const void* const* states, Pages* pages, const Inputs& groups,
                                    Failures& failures) const {
    return results_from(*plan_, groups, failures, [&](const AggregateCall& call, const Call& output) {
        return call.accumulator().results({const_cast<void* const*>(states), call.offset, pages}, output);
    });
}

row::VectorPtr Aggregation::add_running(const row::Vector& arguments, void* const* states, Pages* pages,
                                        const Inputs& groups, bool undo, Failures& failures, const Guard& guard) const {
    if (!undo || !(can_fail() || guard)) return run(*plan_, arguments, states, pages, groups, nullptr, guard, failures);
    std::optional<Failure> failure;
    std::vector<VectorPtr> pieces{run_to_failure(*plan_, arguments, states, pages, groups, guard, failure)};
    Failures found;
    for (std::size_t done = 0;;) {
        if (failure) found.push_back({static_cast<std::uint32_t>(done + failure->row), std::move(failure->reason)});
        done += pieces.back()->size();
        if (done == arguments.size()) break;
        // A piece is at most twice the progress of the last, so many failures cannot make the work quadratic.
        const auto rows = row::all_rows(std::min(2 * pieces.back()->size(), arguments.size() - done), done);
        failure.reset();
        pieces.push_back(run_to_failure(*plan_, *row::take(arguments, rows), states + done, pages, groups.take(rows),
                                        guard, failure));
    }
    row::add_failures(failures, std::move(found));
    return row::concatenate(pieces);
}

void Aggregation::move(const row::Vector& arguments, std::span<const Move> moves, Pages& pages) const {
    Failures none;
    for (const AggregateCall& call : plan_->calls)
        call.removable->move(CallFeed(call, arguments).feed(), {moves, {}, call.offset, pages},
                             {{}, 0, call.type, none});
}

row::VectorPtr Aggregation::move(const row::Vector& arguments, std::span<const Move> moves, Rows reports, Pages& pages,
                                 const Inputs& groups, Failures& failures) const {
    KEYLINE_CHECK(groups.size == reports.size());
    return results_from(*plan_, groups, failures, [&](const AggregateCall& call, const Call& output) {
        return call.removable->move(CallFeed(call, arguments).feed(), {moves, reports, call.offset, pages}, output);
    });
}

}  // namespace keyline::expr
