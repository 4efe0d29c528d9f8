#include "expr/checker.hpp"

#include "expr/syntax/tokens.hpp"
#include "expr/values/cast.hpp"
#include "expr/values/compare.hpp"
#include "row/number_text.hpp"
#include "row/type_size.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::expr {
namespace {

using Form = Syntax::Form;

/// An int if it fits, else a decimal if it has no exponent and fits, else a float.
Node number(const Syntax& syntax) {
    const std::string& text = syntax.text;
    const std::size_t point = text.find('.');
    const auto digits = static_cast<int>(std::count_if(text.begin(), text.end(), row::is_digit));
    if (text.find('e') == std::string::npos) {
        if (Int value = 0; point == std::string::npos && row::parse_int(text, row::Loss::refuse, value)) {
            return constant_node(Type(Kind::integer), value);
        }
        const int scale = point == std::string::npos ? 0 : static_cast<int>(text.size() - point - 1);
        if (Int128 value = 0;
            digits <= row::most_decimal_digits && row::parse_decimal(text, digits, scale, row::Loss::refuse, value)) {
            return constant_node(Type::decimal(digits, scale), value);
        }
    }
    double value = 0;
    if (!row::parse_float(text, value)) refuse(syntax.place, fmt::format("{} is too large for a float", text));
    return constant_node(Type(Kind::floating), value);
}

/// Empty unless `word` is the start of a field such as `NO2(GT)` or `Sepal.Length`, up to where a bare name ends.
std::string help_for_odd_name(const Type& record, std::string_view word) {
    for (const row::Field& field : record.fields()) {
        const std::string_view name = field.name;
        if (name.size() <= word.size() || !row::equal_ignoring_case(name.substr(0, word.size()), word)) continue;
        if (std::string_view("(.-/[ ").find(name[word.size()]) == std::string_view::npos) continue;
        return fmt::format(
            "a field such as `{0}` takes double quotes, and in YAML the whole expression then takes single ones: "
            R"('"{0}"')",
            name);
    }
    return {};
}

[[noreturn]] void refuse_field(const Type& record, const std::string& name, Place place, bool may_be_string) {
    constexpr std::size_t most_listed = 20;
    std::vector<std::string> names;
    std::string list;
    for (const row::Field& field : record.fields()) {
        if (row::equal_ignoring_case(field.name, name)) {
            refuse(place, fmt::format("`{}` could be more than one field", name), "write it in the field's own case");
        }
        names.push_back(field.name);
        if (names.size() <= most_listed) list += (list.empty() ? "" : ", ") + field.name;
    }
    std::string help = may_be_string ? "" : help_for_odd_name(record, name);
    if (help.empty()) help = suggestion(name, names);
    if (may_be_string)
        help += fmt::format("{}a string takes single quotes: '{}'", help.empty() ? "" : " If not, ", name);
    if (help.empty() && !names.empty())
        help = fmt::format("the fields are {}{}", list, names.size() > most_listed ? ", ..." : "");
    if (help.empty() && record.kind() != Kind::record) help = "the value is not a record; `$value` is all of it";
    refuse(place, fmt::format("unknown field `{}`", name), help);
}

Node member(Node node, const std::string& name, Place place, bool may_be_string = false) {
    const std::optional<std::size_t> index = find_field(node.type(), name);
    if (!index) refuse_field(node.type(), name, place, may_be_string);
    row::Field field = node.type().fields()[*index];
    if (!node.constant && node.steps.empty()) {
        node.path.push_back(field.name);
        node.source_type = field.type;
        return node;
    }
    const auto read = [at = *index](const Call& call) { return spread(call[0].children()[at], call.size); };
    return then(std::move(node), {"." + field.name, field.type, {read}});
}

[[noreturn]] void refuse_function(const Syntax& call, const Scope& scope) {
    std::vector<std::string> names;
    for (const Function& function : all_functions()) {
        if (function.name.find(' ') == Text::npos && function.name.front() >= 'a') names.emplace_back(function.name);
    }
    const std::string help = scope.empty() ? "" : help_for_odd_name(scope.front().type, call.text);
    refuse(call.place, fmt::format("unknown function `{}`", call.text),
           help.empty() ? suggestion(call.text, names) : help);
}

Node as_condition(Node node) {
    const Type boolean(Kind::boolean);
    if (converts(node, boolean)) return convert(std::move(node), boolean);
    refuse(node.place, fmt::format("a condition must be a bool, but this is {}", node.type().to_string()),
           "compare it with something, or test it with `is not null`");
}

Type unify(const std::vector<Node*>& nodes, std::string_view what, Place place) {
    const std::optional<Type> type = common_type(std::vector<const Node*>(nodes.begin(), nodes.end()));
    if (!type) {
        std::set<std::string> names;
        for (const Node* node : nodes) names.insert(node->type().to_string());
        names.erase("null");
        std::string list;
        for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
        refuse(place, fmt::format("the {} have no common type: {}", what, list), "cast them to one type");
    }
    for (Node* node : nodes) *node = convert(std::move(*node), *type);
    return *type;
}

Node within_limits(Node node, Place place) {
    if (const std::string excess = row::excess_of(node.type()); !excess.empty())
        refuse(place, "the type of this " + excess);
    return node;
}

}  // namespace

Node Checker::check(const Syntax& syntax) const {
    Node node = within_limits(primary(syntax), syntax.place);
    node.place = {syntax.place.begin, std::max(syntax.place.end, node.place.end)};
    for (const Syntax& suffix : syntax.suffixes) {
        const Place before = node.place;
        node = within_limits(suffixed(std::move(node), suffix), suffix.place);
        node.place = {before.begin, std::max({before.end, node.place.end, suffix.place.end})};
    }
    return node;
}

Node Checker::check_condition(const Syntax& syntax) const { return as_condition(check(syntax)); }

Node Checker::primary(const Syntax& syntax) const {
    switch (syntax.form) {
        case Form::boolean: return constant_node<Bool>(Type(Kind::boolean), lowered(syntax.text) == "true" ? 1 : 0);
        case Form::number: return number(syntax);
        case Form::string: {
            Node node = constant_node<Text>(Type(Kind::string), syntax.text);
            node.untyped = true;
            return node;
        }
        case Form::name:
        case Form::quoted_name: return field(syntax);
        case Form::variable: return variable(syntax);
        case Form::call: return call(syntax, {});
        case Form::record: return record_node(syntax.type, arguments_of(syntax));
        case Form::searched_case:
        case Form::simple_case: return cases(syntax);
        default: return constant_node(row::all_null({}, 1));
    }
}

Node Checker::suffixed(Node node, const Syntax& suffix) const {
    if (suffix.form == Form::literal) return convert(std::move(node), suffix.type);
    if (suffix.form == Form::cast || suffix.form == Form::try_cast) {
        return cast(std::move(node), suffix.type, suffix.form == Form::try_cast, suffix.place);
    }
    if (node.kind() == Kind::record && suffix.form == Form::member)
        return member(std::move(node), suffix.text, suffix.place);
    if (node.kind() == Kind::record && suffix.text == "list_extract" && suffix.arguments.size() == 1) {
        const Node name = check(suffix.arguments.front());
        if (name.untyped) return member(std::move(node), std::string(name.value<Text>()), name.place);
    }
    std::vector<Node> arguments;
    arguments.push_back(std::move(node));
    if (suffix.form == Form::call) return call(suffix, std::move(arguments));
    if (const Type& type = arguments.front().type(); type.kind() != Kind::json) {
        refuse(suffix.place, fmt::format("{} has no fields", type.to_string()),
               type.kind() == Kind::list ? "take an element first, as in `list[1]`, or use a `flat_map` step" : "");
    }
    arguments.push_back(constant_node<Text>(Type(Kind::string), suffix.text, suffix.place));
    return call_function("->", std::move(arguments), suffix.place);
}

Node Checker::field(const Syntax& name) const {
    const Type value = scope_.empty() ? Type() : scope_.front().type;
    const bool is_quoted = name.form == Form::quoted_name;
    if (context_.records != nullptr && !find_field(value, name.text)) {
        Checker(*context_.records, {}).field(name);
        refuse(name.place, fmt::format("the field `{}` stands outside an aggregate call", name.text),
               fmt::format("a group has many records: write `first({})`, or `$key` if it is the key", name.text));
    }
    return member({.variable_name = "value", .source_type = value}, name.text, name.place, is_quoted);
}

Node Checker::variable(const Syntax& name) const {
    if (context_.records != nullptr && lowered(name.text) == "value") {
        refuse(name.place, "`$value` stands outside an aggregate call",
               "a group has many records: write `first($value)`");
    }
    std::vector<std::string> names;
    std::string list;
    for (const Variable& variable : scope_) {
        if (row::equal_ignoring_case(variable.name, name.text)) {
            return {.variable = names.size(), .variable_name = variable.name, .source_type = variable.type};
        }
        names.push_back(variable.name);
        list += (list.empty() ? "$" : ", $") + variable.name;
    }
    const std::string help = suggestion(name.text, names, "$");
    refuse(name.place, fmt::format("there is no `${}` here", name.text),
           help.empty() ? "here there are " + list : help);
}

Node Checker::call(const Syntax& syntax, std::vector<Node> arguments) const {
    const Function* function = find_function(syntax.text);
    if (function == nullptr) refuse_function(syntax, context_.records == nullptr ? scope_ : *context_.records);
    if (!function->is_aggregate) {
        if (syntax.distinct || syntax.star || !syntax.filter.empty()) {
            refuse(syntax.place,
                   fmt::format("`{}` is not an aggregate, so it takes no `*`, `distinct` or `filter`", syntax.text));
        }
        return call_function(function->name, arguments_of(syntax, std::move(arguments)), syntax.place);
    }
    if (context_.within_aggregate) {
        refuse(syntax.place, fmt::format("the aggregate `{}` stands inside another", syntax.text),
               "aggregate its results in a second step");
    }
    if (!context_.aggregate) {
        const Text scalar = syntax.text == "min" ? "least" : syntax.text == "max" ? "greatest" : "";
        refuse(syntax.place, fmt::format("the aggregate `{}` stands outside an `aggregate` step", syntax.text),
               scalar.empty() ? "give it a name in an `aggregate` step, and use that field here"
                              : fmt::format("`{}` compares the values of one record", scalar));
    }
    if (!arguments.empty()) refuse(syntax.place, fmt::format("the aggregate `{0}` is written `{0}(x)`", syntax.text));
    return context_.aggregate(*function, syntax);
}

Node Checker::cases(const Syntax& syntax) const {
    std::vector<Node> parts = arguments_of(syntax);
    const bool is_simple = syntax.form == Form::simple_case;
    std::vector<Node*> tests;
    std::vector<Node*> results;
    if (is_simple) tests.push_back(parts.data());
    for (std::size_t index = tests.size(); index + 1 < parts.size(); index += 2) {
        tests.push_back(&parts[index]);
        results.push_back(&parts[index + 1]);
    }
    results.push_back(&parts.back());
    Step step{"case", unify(results, "results of this `case`", syntax.place), {}, Evaluation::searched_case};
    if (is_simple) {
        step.name = "case of";
        step.evaluation = Evaluation::simple_case;
        step.kernel = comparison(unify(tests, "values that this `case` compares", syntax.place), Outcomes::equal);
    } else {
        for (Node* test : tests) *test = as_condition(std::move(*test));
    }
    return apply(std::move(step), std::move(parts));
}

std::vector<Node> Checker::arguments_of(const Syntax& syntax, std::vector<Node> before) const {
    for (const Syntax& argument : syntax.arguments) before.push_back(check(argument));
    return before;
}

Node record_node(const Type& names, std::vector<Node> values) {
    std::vector<row::Field> fields;
    for (const row::Field& field : names.fields()) fields.push_back({field.name, values[fields.size()].type()});
    const Type type = Type::record(std::move(fields));
    if (values.empty()) return constant_node(row::make_record(type, 1, {}));
    const auto make = [](const Call& call) {
        std::vector<VectorPtr> columns;
        columns.reserve(call.arguments.size());
        for (const VectorPtr& argument : call.arguments) columns.push_back(spread(argument, call.size));
        return row::make_record(call.type, call.size, std::move(columns));
    };
    return apply({type.to_string(), type, {make}}, std::move(values));
}

}  // namespace keyline::expr
