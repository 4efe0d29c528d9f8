#include "expr/syntax/parser.hpp"

#include "expr/syntax/tokens.hpp"
#include "expr/values/interval.hpp"

#include <fmt/core.h>

#include <array>

namespace keyline::expr {
namespace {

using Form = Syntax::Form;

/// How tightly an operator binds, loosest first.
enum Level : std::uint8_t {
    none,
    either,
    both,
    negation,
    test,
    comparison,
    match,
    other,
    sum,
    product,
    power,
    zone,
    sign
};

constexpr auto operators = std::to_array<std::pair<std::string_view, Level>>({
    {"or", either},     {"and", both},      {"is", test},       {"isnull", test},   {"notnull", test},
    {"=", comparison},  {"==", comparison}, {"<>", comparison}, {"!=", comparison}, {"<", comparison},
    {"<=", comparison}, {">", comparison},  {">=", comparison}, {"not", match},     {"between", match},
    {"in", match},      {"like", match},    {"ilike", match},   {"||", other},      {"->", other},
    {"->>", other},     {"~", other},       {"!~", other},      {"&", other},       {"|", other},
    {"<<", other},      {">>", other},      {"+", sum},         {"-", sum},         {"*", product},
    {"/", product},     {"//", product},    {"%", product},     {"^", power},       {"**", power},
    {"at", zone},
});

Syntax call(std::string_view name, Place place) { return {.form = Form::call, .text = lowered(name), .place = place}; }

Syntax with(Syntax operand, Syntax suffix) {
    operand.suffixes.push_back(std::move(suffix));
    return operand;
}

class Parser {
public:
    explicit Parser(std::string_view text) : tokens_(text) {}

    Syntax whole() {
        Syntax syntax = nested();
        if (tokens_.peek().kind != Token::Kind::end) tokens_.expected("an operator");
        return syntax;
    }

private:
    Syntax nested(Level above = none) {
        tokens_.descend();
        Syntax syntax = operation(above);
        tokens_.ascend();
        return syntax;
    }

    Level next_level() const {
        for (const auto& [text, level] : operators) {
            if (tokens_.sees(text)) return level;
        }
        return none;
    }

    /// An operand with all the operators after it that bind more tightly than `above`.
    Syntax operation(Level above) {
        Syntax left = prefixed();
        for (Level last = none, level = next_level(); level > above; last = std::exchange(level, next_level())) {
            if (level == comparison && last == comparison) {
                refuse(tokens_.peek().place, "comparisons cannot be chained", "join them with `and`, or use `between`");
            }
            if (level == test) {
                add_test(left);
            } else if (level == match) {
                add_match(left);
            } else {
                add_binary(left, level);
            }
        }
        return left;
    }

    void add_binary(Syntax& left, Level level) {
        const Token& token = tokens_.next();
        Syntax& suffix = left.suffixes.emplace_back(call(token.text, token.place));
        if (level == zone) {
            tokens_.expect("time");
            tokens_.expect("zone");
            suffix.text = "at time zone";
        }
        suffix.arguments.push_back(operation(level));
    }

    void add_test(Syntax& left) {
        const Place place = tokens_.peek().place;
        bool negated = tokens_.sees("notnull");
        const bool spelled_out = tokens_.sees("is");
        tokens_.next();
        if (spelled_out) negated = tokens_.accept("not");
        Syntax& suffix = left.suffixes.emplace_back(call("is null", place));
        if (spelled_out && tokens_.accept("distinct")) {
            tokens_.expect("from");
            suffix.text = "is distinct from";
            suffix.arguments.push_back(operation(test));
        } else if (spelled_out && (tokens_.sees("true") || tokens_.sees("false"))) {
            suffix.text = "is distinct from";
            suffix.arguments.push_back(primary());
            negated = !negated;
        } else if (spelled_out && !tokens_.accept("null")) {
            tokens_.expected("`null`, `true`, `false` or `distinct from`");
        }
        if (negated) left.suffixes.push_back(call("not", place));
    }

    void add_match(Syntax& left) {
        const bool negated = tokens_.accept("not");
        if (next_level() != match || tokens_.sees("not")) tokens_.expected("`in`, `between`, `like` or `ilike`");
        const Token& token = tokens_.next();
        Syntax& suffix = left.suffixes.emplace_back(call(token.text, token.place));
        if (suffix.text == "in" && tokens_.accept("(")) {
            if (tokens_.sees(")")) tokens_.expected("a value");
            add_items(suffix, ")");
        } else if (suffix.text == "in") {
            suffix.text = "is in";
            suffix.arguments.push_back(operation(match));
        } else if (suffix.text == "between") {
            suffix.arguments.push_back(operation(match));
            tokens_.expect("and");
            suffix.arguments.push_back(operation(match));
        } else {
            suffix.arguments.push_back(operation(match));
            if (tokens_.accept("escape")) suffix.arguments.push_back(operation(match));
        }
        if (negated) left.suffixes.push_back(call("not", token.place));
    }

    Syntax prefixed() {
        const Token& token = tokens_.peek();
        if (tokens_.accept("not")) return with(nested(negation), call("not", token.place));
        if (!tokens_.accept("-") && !tokens_.accept("+")) return postfixed();
        Syntax operand = nested(sign);
        const bool bare_number = operand.form == Form::number && operand.suffixes.empty() && operand.text[0] != '-';
        if (!bare_number || token.text == "+") return with(std::move(operand), call(token.text, token.place));
        // The least int has no positive twin to negate.
        operand.text.insert(operand.text.begin(), '-');
        operand.place.begin = token.place.begin;
        return operand;
    }

    Syntax postfixed() {
        Syntax operand = primary();
        for (int levels = 0;; ++levels) {
            const std::size_t begin = tokens_.peek().place.begin;
            if (tokens_.accept("::")) {
                operand.suffixes.push_back(cast(Form::cast, begin));
            } else if (tokens_.accept("[")) {
                operand.suffixes.push_back(subscript(begin));
            } else if (tokens_.accept(".")) {
                const Token& name = tokens_.expect_name();
                operand.suffixes.push_back(tokens_.accept("(") ? function(name)
                                                               : Syntax{Form::member, name.text, name.place});
            } else {
                tokens_.ascend(levels);
                return operand;
            }
            tokens_.descend();  // `a.f().g()` is `g(f(a))`, and can build as deep a type.
        }
    }

    Syntax cast(Form form, std::size_t begin) {
        row::Type type = parse_type(tokens_);
        return {.form = form, .place = tokens_.since(begin), .type = std::move(type)};
    }

    Syntax subscript(std::size_t begin) {
        Syntax suffix = call("list_extract", {});
        suffix.arguments.push_back(tokens_.sees(":") ? Syntax{Form::number, "1"} : nested());
        if (tokens_.accept(":")) {
            suffix.text = "list_slice";
            suffix.arguments.push_back(tokens_.sees("]") ? Syntax{Form::number, "-1"} : nested());
        }
        tokens_.expect("]");
        suffix.place = tokens_.since(begin);
        return suffix;
    }

    void add_items(Syntax& parent, std::string_view close) {
        while (!tokens_.accept(close)) {
            parent.arguments.push_back(nested());
            if (!tokens_.sees(close) && !tokens_.accept(",")) tokens_.expected(fmt::format("`,` or `{}`", close));
        }
    }

    Syntax primary() {
        const Token& token = tokens_.peek();
        if (tokens_.accept("(")) {
            Syntax inner = nested();
            tokens_.expect(")");
            return inner;
        }
        if (tokens_.accept("{")) return record(token.place.begin);
        if (tokens_.accept("[")) {
            Syntax list = call("list_value", {});
            add_items(list, "]");
            list.place = tokens_.since(token.place.begin);
            return list;
        }
        switch (token.kind) {
            case Token::Kind::word: return word();
            case Token::Kind::quoted_word: return leaf(Form::quoted_name);
            case Token::Kind::variable: return leaf(Form::variable);
            case Token::Kind::number: return leaf(Form::number);
            case Token::Kind::string: return leaf(Form::string);
            default: tokens_.expected("a value");
        }
    }

    Syntax leaf(Form form) {
        const Token& token = tokens_.next();
        return {form, token.text, token.place};
    }

    /// A word is a keyword only where a field could not stand, so that few names need quotes.
    Syntax word() {
        const Token& token = tokens_.peek();
        const Token::Kind after = tokens_.peek(1).kind;
        if (tokens_.sees("null")) return leaf(Form::null);
        if (tokens_.sees("true") || tokens_.sees("false")) return leaf(Form::boolean);
        if (tokens_.accept("case")) return cases(token.place);
        const bool has_parenthesis = tokens_.sees("(", 1);
        const bool has_amount = has_parenthesis || after == Token::Kind::string || after == Token::Kind::number;
        if (has_amount && tokens_.accept("interval")) return interval(token.place.begin);
        if (after == Token::Kind::string) {
            const Syntax suffix = cast(Form::literal, token.place.begin);
            return with(leaf(Form::string), suffix);
        }
        if (!has_parenthesis) return leaf(Form::name);
        tokens_.next();
        tokens_.next();
        const std::string name = lowered(token.text);
        if (name != "cast" && name != "try_cast") return function(token);
        Syntax operand = nested();
        tokens_.expect("as");
        operand.suffixes.push_back(cast(name == "cast" ? Form::cast : Form::try_cast, token.place.begin));
        tokens_.expect(")");
        return operand;
    }

    Syntax interval(std::size_t begin) {
        Syntax amount = primary();
        const Token& unit = tokens_.peek();
        const bool has_unit = unit.kind == Token::Kind::word && parse_interval("1 " + unit.text);
        const row::Type type(row::Kind::interval);
        if (!has_unit && amount.form != Form::string) tokens_.expected("a unit, such as `minutes`");
        if (!has_unit)
            return with(std::move(amount), {.form = Form::literal, .place = tokens_.since(begin), .type = type});
        tokens_.next();
        Syntax times = call("*", tokens_.since(begin));
        times.arguments.push_back(with({Form::string, "1 " + unit.text}, {.form = Form::literal, .type = type}));
        return with(std::move(amount), std::move(times));
    }

    Syntax record(std::size_t begin) {
        Syntax record{Form::record};
        std::vector<row::Field> names;
        do {
            if (tokens_.sees("}") && !names.empty()) break;
            add_field(names, tokens_.expect_name(), {});
            tokens_.expect(":");
            record.arguments.push_back(nested());
        } while (tokens_.accept(","));
        tokens_.expect("}");
        record.type = row::Type::record(std::move(names));
        record.place = tokens_.since(begin);
        return record;
    }

    Syntax cases(Place place) {
        Syntax cases{tokens_.sees("when") ? Form::searched_case : Form::simple_case, "case", place};
        if (cases.form == Form::simple_case) cases.arguments.push_back(nested());
        tokens_.expect("when");
        do {
            cases.arguments.push_back(nested());
            tokens_.expect("then");
            cases.arguments.push_back(nested());
        } while (tokens_.accept("when"));
        cases.arguments.push_back(tokens_.accept("else") ? nested() : Syntax{});
        tokens_.expect("end");
        return cases;
    }

    /// What follows a function's opening parenthesis.
    Syntax function(const Token& name) {
        Syntax function = call(name.text, name.place);
        function.star = tokens_.accept("*");
        function.distinct = !tokens_.sees(")", 1) && !tokens_.sees(",", 1) && tokens_.accept("distinct");
        if (function.text == "extract") {
            const Token& part = tokens_.expect_name();
            function.arguments.push_back({Form::string, part.text, part.place});
            tokens_.expect("from");
        }
        add_items(function, ")");
        if (tokens_.accept("filter")) {
            tokens_.expect("(");
            tokens_.accept("where");
            function.filter.push_back(nested());
            tokens_.expect(")");
        }
        return function;
    }

    Tokens tokens_;
};

}  // namespace

Syntax parse(std::string_view text) { return Parser(text).whole(); }

}  // namespace keyline::expr
