#include "expr/aggregates/plan.hpp"

#include "expr/checker.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::expr {
namespace {

VectorPtr true_or_null(const Call& call) {
    const Reader<Bool> holds(call[0]);
    Array<std::uint8_t> nulls(call.size);
    for (std::size_t row = 0; row < call.size; ++row) nulls[row] = holds[row] ^ 1;
    auto out = each_row(call, [](Cell) { return true; });
    out->set_nulls(nulls);
    return out;
}

/// Collects the aggregate calls of a step's entries, and their arguments, each once.
class CallCollector {
public:
    CallCollector(const Scope& record_scope, std::size_t first_variable)
        : checker_(record_scope, {.within_aggregate = true}), first_variable_(first_variable) {}

    /// What stands for a call in the result.
    Node add(const Function& function, const Syntax& syntax) {
        std::vector<Node> arguments;
        std::string listed;
        for (const Syntax& argument : syntax.arguments) {
            listed += (listed.empty() ? "" : ", ") + definition_of(arguments.emplace_back(checker_.check(argument)));
        }
        if (syntax.star && (function.name != "count" || !arguments.empty()))
            refuse(syntax.place, "only `count(*)` takes a `*`");
        std::string definition = fmt::format("{}({}{})", function.name, syntax.distinct ? "distinct " : "", listed);
        Binding binding = bind(function, std::move(arguments), syntax.place, syntax.distinct);
        if (binding.distinct) refuse(syntax.place, fmt::format("this `{}` does not take `distinct`", syntax.text));
        if (!syntax.filter.empty()) {
            const Node condition = checker_.check_condition(syntax.filter.front());
            definition += fmt::format(" filter (where {})", definition_of(condition));
            apply_filter(condition, binding.arguments);
        }
        Node value{.variable = call_for(definition, binding).variable, .source_type = binding.step.type};
        return binding.finish ? binding.finish(std::move(value)) : value;
    }

    /// They come in the order of their definitions, so that stored ones stay good when the entries are reordered.
    Node arguments() {
        std::vector<std::string> sorted = column_definitions_;
        std::sort(sorted.begin(), sorted.end());
        const auto place_of = [&](std::size_t column) -> std::size_t {
            return std::lower_bound(sorted.begin(), sorted.end(), column_definitions_[column]) - sorted.begin();
        };
        for (AggregateCall& call : calls) std::ranges::transform(call.columns, call.columns.begin(), place_of);
        std::vector<Node> columns(columns_.size());
        for (std::size_t column = 0; column < columns.size(); ++column) columns[place_of(column)] = columns_[column];
        std::vector<row::Field> names;
        while (names.size() < columns_.size()) names.push_back({std::to_string(names.size() + 1), {}});
        return record_node(Type::record(std::move(names)), std::move(columns));
    }

    std::vector<AggregateCall> calls;

private:
    /// An aggregate skips a row with a null argument. No argument may fail for a row that the filter leaves out.
    static void apply_filter(const Node& condition, std::vector<Node>& arguments) {
        if (arguments.empty()) return arguments.push_back(then(condition, {"where", condition.type(), {true_or_null}}));
        for (Node& argument : arguments) {
            if (&argument != arguments.data() && !argument.can_fail) continue;
            argument = call_function("if", {condition, argument, constant_node(row::all_null({}, 1))}, condition.place);
        }
    }

    const AggregateCall& call_for(const std::string& definition, Binding& binding) {
        for (const AggregateCall& call : calls) {
            if (call.definition == definition) return call;
        }
        AggregateCall call{definition, binding.aggregate, {}, binding.step.type, first_variable_ + calls.size()};
        for (Node& argument : binding.arguments) call.columns.push_back(column_for(std::move(argument)));
        return calls.emplace_back(std::move(call));
    }

    std::size_t column_for(Node argument) {
        std::string definition = definition_of(argument);
        const auto found = std::find(column_definitions_.begin(), column_definitions_.end(), definition);
        if (found != column_definitions_.end()) return found - column_definitions_.begin();
        column_definitions_.push_back(std::move(definition));
        columns_.push_back(std::move(argument));
        return columns_.size() - 1;
    }

    Checker checker_;
    std::size_t first_variable_;
    std::vector<Node> columns_;
    std::vector<std::string> column_definitions_;
};

Node check_entries(const std::vector<NamedText>& entries, const Checker& checker) {
    std::vector<row::Field> names;
    std::vector<Node> values;
    for (const NamedText& entry : entries) {
        try {
            values.push_back(checker.check(parse(entry.text)));
            names.push_back({entry.name, {}});
        } catch (Mistake& mistake) {
            mistake.entry = values.size();
            throw;
        }
    }
    return record_node(Type::record(std::move(names)), std::move(values));
}

}  // namespace

AggregationPlan::AggregationPlan(const std::vector<NamedText>& entries, const Scope& record_scope,
                                 const Scope& result_scope) {
    CallCollector collector(record_scope, result_scope.size());
    const auto add_call = [&](const Function& function, const Syntax& syntax) {
        return collector.add(function, syntax);
    };
    result = check_entries(entries, Checker(result_scope, {add_call, &record_scope}));
    arguments = collector.arguments();
    calls = std::move(collector.calls);
    variables = result_scope.size() + calls.size();
    add_uses(arguments, record_uses);
    add_uses(result, result_uses);

    std::sort(calls.begin(), calls.end(), [](const auto& a, const auto& b) { return a.definition < b.definition; });
    for (const AggregateCall& call : calls) definition += (definition.empty() ? "" : "; ") + call.definition;
    lay_out();
}

void AggregationPlan::lay_out() {
    traits = {0, false, true, result.can_fail};
    for (AggregateCall& call : calls) {
        call.offset = traits.state_size;
        traits.state_size += call.accumulator().traits.state_size;
        traits.owns_memory |= call.accumulator().traits.owns_memory;
        traits.merges_exactly &= call.accumulator().traits.merges_exactly;
        traits.depends_on_order |= call.accumulator().traits.depends_on_order;
        traits.can_fail |= call.accumulator().traits.can_fail;
    }
}

}  // namespace keyline::expr
