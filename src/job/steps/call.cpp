#include "job/flow/live_rows.hpp"
#include "job/flow/step.hpp"
#include "job/functions/caller.hpp"
#include "job/verb.hpp"
#include "row/column.hpp"

#include <keyline/runner.hpp>

#include <fmt/core.h>

namespace keyline::job {
namespace {

const Function& function_called(const StepSite& site) {
    std::vector<std::string> names;
    for (const Function& function : site.functions) {
        if (function.name() == site.argument.text) return function;
        names.push_back(function.name());
    }
    site.argument.refuse(
        fmt::format("there is no function `{}`", site.argument.text),
        names.empty() ? "declare it under the job's `functions`" : suggest(site.argument.text, names, "the job has"));
}

class CallStep final : public Step, public RowMapping {
public:
    explicit CallStep(const StepSite& site)
        : name_(site.name),
          rejects_(site.rejects),
          input_(site.input.value),
          function_(function_called(site)),
          caller_(function_, checked_input(site), site.argument) {
        shape_ = site.input;
        if (function_.new_key) shape_.set_key(function_.new_key->type);
        if (function_.new_value) shape_.value = function_.new_value->type;
        if (expands()) shape_.variables.insert("index");
        if (!shape_.table) return;
        shape_.table->deletes |= function_.kind != Operator::map;
        if (function_.new_value) shape_.table->ever_changing.clear();
    }

    Needs needs(const Needs& later) const override {
        Needs needs = passed_on(later);
        // A row that fails on the way is a reject, even if a later one replaces it.
        needs.each_change |= rejects_;
        return needs.add(caller_.uses());
    }

    Flow build(const Wiring& wiring) const override {
        const auto make = [this, outlet = Outlet(shape_, wiring.later),
                           parents = Outlet({.value = input_}, passed_on(wiring.later))] {
            const auto apply = [=, this, calls = std::shared_ptr(caller_.make_calls())](Records& in, std::size_t begin,
                                                                                        void* const*, Produced& out) {
                Batch batch(in);
                if (shape_.table) return change_rows(*calls, batch, outlet, out);
                const Caller::Results results = caller_.call(*calls, batch, value_slot, begin, out.failures);
                if (expands()) return expand(batch, begin, results, parents, outlet, out);
                const row::VectorPtr keys = replace(batch, value_slot, results.values);
                outlet.emit(batch, rows_where(kept_rows(*results.values)), out, keys);
            };
            return logic_of(apply)();
        };
        return {detail::add_transform(
                    wiring.graph, wiring.input().node,
                    {.name = name_, .make = make, .sets_keys = function_.new_key.has_value(), .expands = expands()}),
                wiring.input().settled};
    }

    row::VectorPtr map_row(const Batch& batch, Failures& failures) const override {
        Batch mapped = batch;
        change_row(*caller_.make_calls(), mapped, value_slot, is_absent_slot, failures);
        return mapped.present_rows().empty() ? nullptr : mapped.slots[value_slot];
    }

private:
    bool expands() const { return function_.kind == Operator::flat_map; }

    const Shape& checked_input(const StepSite& site) const {
        if (expands() || function_.new_key) site.need_stream();
        if (std::ranges::any_of(function_.inputs, &Function::Input::is_key)) site.need_key();
        return site.input;
    }

    Needs passed_on(const Needs& later) const {
        Needs needs = function_.new_value ? later.without_value() : later;
        if (expands()) needs.uses.variables.erase("index");
        return needs;
    }

    /// 1 for each row that goes on, unless it has failed.
    Array<std::uint8_t> kept_rows(const row::Vector& results) const {
        Array<std::uint8_t> kept(results.size());
        for (std::size_t row = 0; row < kept.size(); ++row) {
            kept[row] = function_.kind == Operator::filter
                            ? results.values<std::uint8_t>()[row]
                            : static_cast<std::uint8_t>(function_.kind == Operator::map || !results.is_null(row));
        }
        return kept;
    }

    /// Puts the new values in their slot, and gives the new keys, if there are any.
    row::VectorPtr replace(Batch& batch, Slot slot, const row::VectorPtr& outputs) const {
        if (function_.new_value) batch.slots[slot] = function_.new_key ? outputs->children()[1] : outputs;
        return function_.new_key ? outputs->children()[0] : nullptr;
    }

    void expand(const Batch& batch, std::size_t begin, const Caller::Results& results, const Outlet& parents,
                const Outlet& outlet, Produced& out) const {
        RowList callers = all_rows(results.end);
        remove_failed(callers, out.failures);
        RowList rows;
        RowList elements;
        Array<std::int64_t> indexes;
        for (const std::uint32_t row : std::span(callers).subspan(begin)) {
            const row::ListRange range = results.values->values<row::ListRange>()[row - begin];
            for (std::uint32_t i = 0; i < range.size; ++i) {
                rows.push_back(row);
                elements.push_back(range.begin + i);
                indexes.push_back(i + 1);
            }
        }
        if (results.end < batch.size) out.resume_at = results.end;

        Batch children(Records{.size = rows.size(), .values = parents.column(batch)->copy(rows)});
        const row::VectorPtr keys = replace(children, value_slot, row::take(results.values->child(0), elements));
        if (outlet.carries(index_slot)) children.slots[index_slot] = numbers(row::Kind::integer, indexes);
        out.values = outlet.column(children);
        if (keys) out.keys = row::RowColumn::of(keys);
        out.rows = std::move(rows);
    }

    void change_rows(detail::FunctionCalls& calls, Batch& batch, const Outlet& outlet, Produced& out) const {
        change_row(calls, batch, value_slot, is_absent_slot, out.failures);
        if (outlet.carries(before_slot)) {
            // An old row that fails was set aside when it was new, so later steps never had it.
            Failures failures;
            change_row(calls, batch, before_slot, was_absent_slot, failures);
            batch.slots[was_absent_slot] = absent_or_failed(batch.slots[was_absent_slot], batch.size, failures);
        }
        outlet.emit_computed(batch, out);
    }

    void change_row(detail::FunctionCalls& calls, Batch& batch, Slot slot, Slot absent, Failures& failures) const {
        const row::VectorPtr results = caller_.call(calls, batch, slot, 0, failures).values;
        replace(batch, slot, results);
        if (function_.kind == Operator::map) return;
        // A row that was absent already has a null result, so it is not kept.
        const Array<std::uint8_t> kept = kept_rows(*results);
        batch.slots[absent] = flags_where(batch.size, [&](std::size_t row) { return kept[row] == 0; });
    }

    std::string name_;
    bool rejects_;
    row::Type input_;
    const Function& function_;
    Caller caller_;
};

}  // namespace

extern constexpr Verb call_verb{
    .argument = {"call", Holds::text, "the name of one of the job's C++ `functions`"},
    .make = make_step<CallStep>,
    .fixed_table = Verb::as_either,
    .lesson =
        {
            .summary = "calls a C++ function of the job's `functions`",
            .details = "`keyline generate` writes a project for the functions, which builds a runner with them inside. "
                       "This one "
                       "is `Fee fee_of(std::optional<std::string> lot, Bid bid)`.",
            .top = R"(types:
  bid:
    price: int
    coupon: string?
  fee: {cents: int}
functions:
  fee-of:
    operator: map
    inputs:
      - {name: lot, type: string, kind: key}
      - {name: bid, type: bid}
    output: {type: fee})",
            .source = "schema: {lot: string, price: int, coupon: string}\nkey: lot",
            .steps = "- call: fee-of",
        },
};

}  // namespace keyline::job
