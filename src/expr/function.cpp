#include "expr/function.hpp"

#include "expr/values/cast.hpp"
#include "expr/values/time_part.hpp"
#include "row/type_text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::expr {
namespace {

/// An overload's signature, taken apart.
class Signature {
public:
    explicit Signature(Text text) {
        const std::size_t arrow = text.rfind("-> ");
        result_ = text.substr(arrow + 3);
        for (text = text.substr(0, arrow); !text.empty();) {
            parameters_.push_back(text.substr(0, text.find_first_of(",. ")));
            text.remove_prefix(parameters_.back().size());
            repeats_ = text.starts_with("...");
            text.remove_prefix(std::min(text.find_first_not_of(",. "), text.size()));
        }
    }

    /// What each argument converts to, and last the result. String literals stay strings unless `loosely`.
    std::optional<std::vector<Type>> match(const std::vector<Node>& arguments, bool loosely) const {
        if (repeats_ ? arguments.size() < parameters_.size() : arguments.size() != parameters_.size()) return {};
        const std::optional<Type> generic = generic_type(arguments);
        if (!generic) return {};
        std::vector<Type> types;
        for (const Node& argument : arguments) {
            const Text word = parameter(types.size());
            const bool is_decimal = word == "decimal";
            const Type type = word == "any" ? argument.type()
                              : is_decimal  ? decimal_type_of(argument)
                                            : type_of(word, *generic);
            if (argument.untyped && type.kind() != Kind::string && (!loosely || is_decimal)) return {};
            if (word != "T" && word != "[T]" && !converts(argument, type)) return {};
            types.push_back(type);
        }
        types.push_back(type_of(result_, *generic));
        return types;
    }

private:
    Text parameter(std::size_t index) const { return parameters_[std::min(index, parameters_.size() - 1)]; }

    std::optional<Type> generic_type(const std::vector<Node>& arguments) const {
        std::vector<Node> elements;
        elements.reserve(arguments.size());
        std::vector<const Node*> members;
        for (std::size_t index = 0; index < arguments.size(); ++index) {
            const Node& argument = arguments[index];
            if (parameter(index) == "T") members.push_back(&argument);
            if (parameter(index) != "[T]" || argument.kind() == Kind::null) continue;
            if (argument.kind() != Kind::list) return {};
            members.push_back(&elements.emplace_back(Node{.source_type = argument.type().element()}));
        }
        return common_type(members);
    }

    static Type type_of(Text word, const Type& generic) {
        if (word.starts_with('[')) return Type::list(type_of(word.substr(1, word.size() - 2), generic));
        if (word == "T") return generic;
        if (word == "interval") return Type(Kind::interval);
        if (word == "decimal" || word == "any") return {};  // A result that the binder works out.
        return *row::parse_type(word);
    }

    std::vector<Text> parameters_;
    bool repeats_ = false;
    Text result_;
};

[[noreturn]] void refuse_arguments(const Function& function, const std::vector<Node>& arguments, Place place) {
    constexpr std::size_t most_shown = 8;
    std::string given;
    bool has_text = false;
    for (const Node& argument : std::span(arguments).first(std::min(arguments.size(), most_shown))) {
        given += (given.empty() ? "" : ", ") + argument.type().to_string();
        has_text |= argument.kind() == Kind::json || (argument.kind() == Kind::string && !argument.untyped);
    }
    std::string accepted;
    for (const Overload& overload : function.overloads) {
        const Text parameters = overload.signature.substr(0, overload.signature.rfind("-> "));
        accepted += fmt::format("{}({})", accepted.empty() ? "" : ", ", parameters.substr(0, parameters.size() - 1));
    }
    if (accepted.find('T') != std::string::npos) accepted += ", where T is any one type";
    if (has_text && function.name == "+") accepted += "; `||` joins strings";
    if (has_text) accepted += "; `cast(x as TYPE)` converts a value";
    refuse(place,
           fmt::format("`{}` cannot take ({}{})", function.name, given, arguments.size() > most_shown ? ", ..." : ""),
           "it takes " + accepted);
}

/// Throws the `Mistake` of a string literal that is no value of its type.
void try_literals(const std::vector<Node>& arguments, const std::vector<Type>& types) {
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (arguments[index].untyped) convert(arguments[index], types[index]);
    }
}

std::pair<const Overload*, std::vector<Type>> choose(const Function& function, const std::vector<Node>& arguments,
                                                     Place place) {
    std::exception_ptr bad_literal;
    for (const bool loosely : {false, true}) {
        for (const Overload& overload : function.overloads) {
            std::optional<std::vector<Type>> types = Signature(overload.signature).match(arguments, loosely);
            if (!types) continue;
            try {
                if (loosely) try_literals(arguments, *types);
                return {&overload, std::move(*types)};
            } catch (const Mistake&) {
                if (!bad_literal) bad_literal = std::current_exception();
            }
        }
    }
    if (bad_literal) std::rethrow_exception(bad_literal);
    refuse_arguments(function, arguments, place);
}

Functions gather_functions() {
    Functions all;
    const auto add = [&](Functions part, bool are_aggregates) {
        for (Function& function : part) all.emplace_back(std::move(function)).is_aggregate = are_aggregates;
    };
    for (const auto part : {arithmetic_functions, comparison_functions, logic_functions, math_functions,
                            string_functions, pattern_functions, list_functions, json_functions, time_functions}) {
        add(part(), false);
    }
    for (const auto part : {sum_aggregates, pick_aggregates, sketch_aggregates}) add(part(), true);
    return all;
}

}  // namespace

const Node& Binding::known(std::size_t index, std::string_view what) const {
    const Node& argument = arguments[index];
    if (argument.is_known()) return argument;
    refuse(argument.place, fmt::format("the {} of `{}` must be a constant, and not null", what, step.name));
}

const Functions& all_functions() {
    static const Functions all = gather_functions();
    return all;
}

const Function* find_function(std::string_view name) {
    for (const Function& function : all_functions()) {
        if (function.name == name || (!function.aliases.empty() && has_word(function.aliases, name))) return &function;
    }
    return nullptr;
}

Binding bind(const Function& function, std::vector<Node> arguments, Place place, bool distinct) {
    const auto [overload, types] = choose(function, arguments, place);
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        arguments[index] = convert(std::move(arguments[index]), types[index]);
    }
    Binding binding{.step = {std::string(function.name), types.back(), overload->kernel},
                    .arguments = std::move(arguments),
                    .place = place,
                    .distinct = distinct};
    if (overload->bind) overload->bind(binding);
    return binding;
}

Node call_function(std::string_view name, std::vector<Node> arguments, Place place) {
    const Function* function = find_function(name);
    KEYLINE_CHECK(function != nullptr && !function->is_aggregate);
    Binding binding = bind(*function, std::move(arguments), place);
    return apply(std::move(binding.step), std::move(binding.arguments));
}

}  // namespace keyline::expr
