#include "job/yaml/traps.hpp"

#include "expr/syntax/lexer.hpp"
#include "row/json_reader.hpp"
#include "row/number_text.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace keyline::job {
namespace {

/// Follows the parentheses and the quotes of an expression.
struct Nesting {
    int depth = 0;
    bool in_text = false;

    bool is_open() const { return depth > 0 || in_text; }
    void pass(char c) {
        if (c == '\'') in_text = !in_text;
        if (!in_text) depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    }
};

/// The value that starts `rest` of a line, as its author meant it.
std::string_view whole_value(std::string_view rest) {
    Nesting nesting;
    std::size_t size = 0;
    for (; size < rest.size() && rest[size] != '\n'; ++size) {
        if (!nesting.is_open() && (rest[size] == ',' || rest[size] == '}' || rest[size] == ']')) break;
        nesting.pass(rest[size]);
    }
    return row::trimmed(rest.substr(0, size));
}

bool is_lone_name(std::string_view text) {
    return std::all_of(text.begin(), text.end(),
                       [](char c) { return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c); });
}

/// Dates too, which would be read as subtractions or divisions.
bool is_lone_number(std::string_view text) {
    double number = 0;
    return text.find_first_not_of("0123456789+-./:") == std::string_view::npos || row::parse_float(text, number);
}

[[noreturn]] void refuse_odd_space(const Document& document, Extent space) {
    document.refuse(space, "this is a no-break or other special space, which YAML takes for a letter",
                    "type a plain space; if it belongs to the text, put the text in quotes");
}

}  // namespace

void refuse_odd_spaces(const Document& document) {
    const std::string_view source = document.source;
    for (const std::string_view space : expr::odd_spaces) {
        for (std::size_t at = source.find(space); at != source.npos; at = source.find(space, at + 1)) {
            const std::size_t before = source.find_last_not_of(' ', at - std::min<std::size_t>(at, 1));
            const std::size_t mark = source.substr(0, at).find_last_of("\n#'\"");
            if (mark != source.npos && source[mark] != '\n') continue;
            if (at == 0 || before == source.npos || std::string_view("\n:-,{[").find(source[before]) != source.npos) {
                refuse_odd_space(document, {at, space.size()});
            }
        }
    }
}

void refuse_typography(const YamlNode& scalar) {
    const std::string_view text = scalar.written;
    const Document& document = *scalar.document;
    if (!row::is_utf8(text))
        document.refuse({scalar.at, text.size()}, "this is not UTF-8 text", "save the job as UTF-8");
    if (scalar.quoted) return;
    for (const std::string_view quote : expr::curly_quotes) {
        if (!text.starts_with(quote)) continue;
        document.refuse({scalar.at, quote.size()}, "this is a curly quote, which YAML takes for a letter",
                        R"(type a straight one: " or ')");
    }
    for (const std::string_view space : expr::odd_spaces) {
        if (text.ends_with(space)) refuse_odd_space(document, {document.source.find(space, scalar.at), space.size()});
    }
}

void refuse_split_values(const YamlNode& flow_collection) {
    const std::vector<YamlNode>& values = flow_collection.children;
    for (std::size_t i = 0; i + 1 < values.size(); ++i) {
        const YamlNode& value = values[i];
        if (value.form != YamlNode::Form::scalar || value.quoted) continue;
        Nesting nesting;
        for (const char c : value.written) nesting.pass(c);
        if (nesting.depth <= 0 && !(nesting.in_text && values[i + 1].form == YamlNode::Form::empty)) continue;
        const std::string_view whole = whole_value(std::string_view(value.document->source).substr(value.at));
        const std::string entry = value.name.empty() ? "" : value.name + ": ";
        value.document->refuse(
            {value.at, whole.size()}, "inside braces or brackets, YAML splits this at its comma",
            fmt::format("write `{}{}`, or use block style, with one entry on each line", entry, yaml_quoted(whole)));
    }
}

void refuse_repeated_entries(const YamlNode& map) {
    std::map<std::string_view, const YamlNode*> seen;
    for (const YamlNode& entry : map.children) {
        const auto [first, is_new] = seen.emplace(entry.name, &entry);
        if (is_new) continue;
        entry.refuse_name(fmt::format("`{}` is given twice, first on line {}", entry.name,
                                      map.document->line_of(first->second->name_at)),
                          "remove or rename one; if they are two steps, start each with `- `");
    }
}

void refuse_lost_quotes(const YamlNode& expression) {
    const std::string_view text = row::trimmed(expression.written);
    if (!expression.quoted || (!is_lone_name(text) && !is_lone_number(text))) return;
    const std::string entry = expression.name.empty() ? "" : expression.name + ": ";
    const std::string as_text = fmt::format("for the text, write `{}\"'{}'\"`", entry, expression.written);
    if (text.empty()) expression.refuse("YAML removes these quotes, which leaves no expression", as_text);
    const std::string_view meaning = is_lone_number(text) ? "number" : "field";
    expression.refuse(fmt::format("YAML removes these quotes, so this would be a {} and not text", meaning),
                      fmt::format("{}; for the {}, write `{}{}`", as_text, meaning, entry, text));
}

std::string yaml_quoted(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '"' || c == '\\') quoted += '\\';
        quoted += c;
    }
    return quoted + '"';
}

}  // namespace keyline::job
