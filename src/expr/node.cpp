#include "expr/node.hpp"

#include "expr/values/value_text.hpp"

#include <algorithm>

namespace keyline::expr {
namespace {

std::string in_quotes(std::string_view text, char quote) {
    std::string out(1, quote);
    for (const char c : text) out.append(c == quote ? 2 : 1, c);
    return out + quote;
}

void define_source(const Node& node, std::string& out) {
    if (node.constant) {
        out += node.constant->is_null(0) ? "null" : in_quotes(text_of(*node.constant, 0), '\'');
    } else {
        const bool is_field = node.variable == 0 && !node.path.empty();
        if (!is_field) out += '$' + node.variable_name;
        for (const std::string& name : node.path) {
            if (!is_field || &name != node.path.data()) out += '.';
            out += in_quotes(name, '"');
        }
    }
    out.append("::").append(node.source_type.to_string());
}

void define(const Node& node, std::string& out) {
    for (auto step = node.steps.rbegin(); step != node.steps.rend(); ++step) out += step->name + '(';
    define_source(node, out);
    for (const Step& step : node.steps) {
        for (const Node& operand : step.operands) define(operand, out += ", ");
        out += ')';
    }
}

}  // namespace

Node constant_node(VectorPtr value, Place place) {
    Node node{.source_type = value->type(), .place = place};
    node.constant = std::move(value);
    return node;
}

Node then(Node first, Step step) {
    bool is_constant = first.is_constant();
    first.can_fail |= step.kernel.can_fail;
    first.untyped = false;
    for (const Node& operand : step.operands) {
        is_constant &= operand.is_constant();
        first.can_fail |= operand.can_fail;
        first.place.end = std::max(first.place.end, operand.place.end);
    }
    first.steps.push_back(std::move(step));
    if (!is_constant) return first;
    Failures failures;
    VectorPtr value = evaluate(first, {.size = 1}, failures);
    if (!failures.empty()) return first;
    return constant_node(std::move(value), first.place);
}

Node apply(Step step, std::vector<Node> arguments) {
    std::move(arguments.begin() + 1, arguments.end(), std::back_inserter(step.operands));
    return then(std::move(arguments.front()), std::move(step));
}

std::string definition_of(const Node& node) {
    std::string definition;
    define(node, definition);
    return definition;
}

void add_uses(const Node& node, Uses& uses) {
    if (!node.variable_name.empty()) {
        if (node.variable == 0 && !node.path.empty()) {
            uses.fields.insert(node.path.front());
        } else {
            uses.variables.insert(node.variable_name);
        }
    }
    for (const Step& step : node.steps) {
        for (const Node& operand : step.operands) add_uses(operand, uses);
    }
}

}  // namespace keyline::expr
