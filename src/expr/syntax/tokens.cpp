#include "expr/syntax/tokens.hpp"

#include "base/nearest.hpp"
#include "row/number_text.hpp"
#include "row/type_text.hpp"

#include <fmt/core.h>

#include <array>

namespace keyline::expr {
namespace {

/// SQL's names for a type, and the job file's.
constexpr auto sql_types = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bigint", "int"},     {"integer", "int"},  {"smallint", "int"},       {"tinyint", "int"},
    {"int2", "int"},       {"int4", "int"},     {"int8", "int"},           {"int32", "int"},
    {"int64", "int"},      {"long", "int"},     {"double", "float"},       {"real", "float"},
    {"float4", "float"},   {"float8", "float"}, {"numeric", "decimal"},    {"boolean", "bool"},
    {"varchar", "string"}, {"text", "string"},  {"char", "string"},        {"blob", "bytes"},
    {"bytea", "bytes"},    {"binary", "bytes"}, {"datetime", "timestamp"}, {"timestamptz", "timestamp"},
});

row::Type parse_fields(Tokens& tokens, std::string_view close) {
    std::vector<row::Field> fields;
    do {
        const Token& name = tokens.expect_name();
        tokens.accept(":");
        add_field(fields, name, parse_type(tokens));
    } while (tokens.accept(","));
    tokens.expect(close);
    return row::Type::record(std::move(fields));
}

/// The parentheses after a type's name as they are written, if there are any.
std::string_view parse_parameters(Tokens& tokens) {
    const std::size_t begin = tokens.peek().place.begin;
    if (!tokens.accept("(")) return {};
    while (!tokens.sees(")") && tokens.peek().kind != Token::Kind::end) tokens.next();
    tokens.expect(")");
    return tokens.text_of(tokens.since(begin));
}

row::Type parse_scalar(Tokens& tokens) {
    if (tokens.peek().kind != Token::Kind::word) tokens.expected("a type");
    const Token& word = tokens.next();
    std::string name = lowered(word.text);
    if (name == "interval") return row::Type(row::Kind::interval);
    if (name == "double") tokens.accept("precision");
    for (const auto& [sql, ours] : sql_types) {
        if (name == sql) name = ours;
    }
    std::string parameters(parse_parameters(tokens));
    if (name == "string") parameters.clear();  // As in DuckDB, the length in `varchar(10)` means nothing.
    if (name == "decimal" && parameters.empty()) parameters = "(18,3)";
    if (name == "decimal" && parameters.find(',') == std::string::npos) parameters.insert(parameters.size() - 1, ",0");
    if (name == "timestamp" && (tokens.accept("with") || tokens.accept("without"))) {
        tokens.expect("time");
        tokens.expect("zone");
    }
    try {
        if (auto type = row::parse_type(name + parameters)) return *type;
    } catch (const Error& error) {
        refuse(tokens.since(word.place.begin), error.what());
    }
    refuse(word.place, fmt::format("unknown type `{}`", word.text), suggestion(name, row::type_names()));
}

row::Type parse_unsuffixed(Tokens& tokens) {
    if (tokens.accept("{")) return parse_fields(tokens, "}");
    if (tokens.accept("struct")) {
        tokens.expect("(");
        return parse_fields(tokens, ")");
    }
    if (!tokens.accept("[")) return parse_scalar(tokens);
    row::Type element = parse_type(tokens);
    tokens.expect("]");
    return row::Type::list(std::move(element));
}

}  // namespace

const Token& Tokens::next() {
    const Token& token = peek();
    if (token.kind != Token::Kind::end) ++at_;
    return token;
}

bool Tokens::sees(std::string_view text, std::size_t ahead) const {
    const Token& token = peek(ahead);
    return (token.kind == Token::Kind::symbol || token.kind == Token::Kind::word) &&
           row::equal_ignoring_case(token.text, text);
}

bool Tokens::accept(std::string_view text) {
    if (!sees(text)) return false;
    ++at_;
    return true;
}

void Tokens::expect(std::string_view text) {
    if (!accept(text)) expected(fmt::format("`{}`", text));
}

const Token& Tokens::expect_name() {
    using enum Token::Kind;
    if (peek().kind != word && peek().kind != quoted_word && peek().kind != string) expected("a name");
    return next();
}

void Tokens::expected(std::string_view what) const {
    const Token& token = peek();
    if (token.kind == Token::Kind::end) refuse(token.place, fmt::format("expected {}, but the expression ends", what));
    const bool two_words = token.kind == Token::Kind::word && at_ > 0 && tokens_[at_ - 1].kind == Token::Kind::word;
    refuse(token.place, fmt::format("expected {}, but found `{}`", what, text_of(token.place)),
           two_words ? "a field's name with spaces needs double quotes, and a string single ones" : "");
}

void Tokens::descend() {
    if (++depth_ <= deepest_nesting) return;
    refuse(peek().place, fmt::format("the expression is nested more than {} deep", deepest_nesting),
           "compute its inner part in an earlier step");
}

row::Type parse_type(Tokens& tokens) {
    int levels = 1;
    tokens.descend();
    row::Type type = parse_unsuffixed(tokens);
    for (; tokens.sees("[") && tokens.sees("]", 1); ++levels) {
        tokens.descend();
        tokens.next();
        tokens.next();
        type = row::Type::list(type);
    }
    tokens.ascend(levels);
    return type;
}

void add_field(std::vector<row::Field>& fields, const Token& name, row::Type type) {
    for (const row::Field& field : fields) {
        if (field.name == name.text) refuse(name.place, fmt::format("the field `{}` is given twice", name.text));
    }
    fields.push_back({name.text, std::move(type)});
}

std::string suggestion(std::string_view name, const std::vector<std::string>& known, std::string_view prefix) {
    const std::optional<std::string> nearest = nearest_name(name, known);
    return nearest ? fmt::format("did you mean `{}{}`?", prefix, *nearest) : "";
}

}  // namespace keyline::expr
