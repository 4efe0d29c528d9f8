#include "row/type_text.hpp"

#include "row/time_pattern.hpp"
#include "row/time_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace keyline::row {
namespace {

constexpr std::array<std::pair<std::string_view, Kind>, 9> kinds{{
    {"bool", Kind::boolean},
    {"int", Kind::integer},
    {"float", Kind::floating},
    {"decimal", Kind::decimal},
    {"string", Kind::string},
    {"bytes", Kind::bytes},
    {"json", Kind::json},
    {"date", Kind::date},
    {"timestamp", Kind::timestamp},
}};

Type decimal_type(std::string_view parameters) {
    const std::size_t comma = parameters.find(',');
    std::int64_t precision = 0;
    std::int64_t scale = 0;
    if (!parse_int(parameters.substr(0, comma), Loss::refuse, precision) ||
        (comma != parameters.npos && !parse_int(parameters.substr(comma + 1), Loss::refuse, scale))) {
        throw Error("a decimal needs its number of digits and how many of them are decimals, as in decimal(10,2)");
    }
    if (precision < 1 || precision > most_decimal_digits || scale < 0 || scale > precision) {
        throw Error(fmt::format("a decimal has 1 to {} digits, and no more decimals than digits", most_decimal_digits));
    }
    return Type::decimal(static_cast<int>(precision), static_cast<int>(scale));
}

Type time_type(Kind kind, std::string_view parameter) {
    if (epoch_decimals(parameter)) return Type::spelled(kind, std::string(parameter));
    const bool quoted = parameter.size() > 2 && parameter.front() == parameter.back() &&
                        (parameter.front() == '\'' || parameter.front() == '"');
    if (!quoted || parameter.find('%') == parameter.npos) {
        throw Error(fmt::format("{0} takes a unit (s, ms, us or ns) or a quoted pattern, as in {0}('%d/%m/%Y')",
                                Type(kind).to_string()));
    }
    std::string pattern;
    for (std::size_t i = 1; i + 1 < parameter.size(); ++i) {
        pattern += parameter[i];
        if (parameter[i] == parameter.front() && parameter[i + 1] == parameter.front()) ++i;
    }
    const TimePattern checked(pattern);
    return Type::spelled(kind, std::move(pattern));
}

}  // namespace

std::optional<Type> parse_type(std::string_view text) {
    text = trimmed(text);
    const std::size_t open = std::min(text.find('('), text.size());
    const std::string_view name = trimmed(text.substr(0, open));
    const auto named = std::find_if(kinds.begin(), kinds.end(),
                                    [&](const auto& kind) { return equal_ignoring_case(kind.first, name); });
    if (named == kinds.end()) return std::nullopt;
    const Kind kind = named->second;
    if (open == text.size()) return kind == Kind::decimal ? decimal_type("") : Type(kind);
    if (text.back() != ')') {
        throw Error(
            fmt::format("the type `{}` lacks its `)`; inside {{ }} or [ ], put a type with a comma in quotes", text));
    }
    const std::string_view parameters = trimmed(text.substr(open + 1, text.size() - open - 2));
    if (kind == Kind::decimal) return decimal_type(parameters);
    if (kind == Kind::date || kind == Kind::timestamp) return time_type(kind, parameters);
    throw Error(fmt::format("the type {} takes no parameters", named->first));
}

std::vector<std::string> type_names() {
    std::vector<std::string> names;
    names.reserve(kinds.size());
    for (const auto& kind : kinds) names.emplace_back(kind.first);
    return names;
}

std::string spell_type(const Type& type) {
    if (type.spelling().empty()) return type.to_string();
    const std::string_view quote = epoch_decimals(type.spelling()) ? "" : "'";
    return fmt::format("{}({}{}{})", type.to_string(), quote, type.spelling(), quote);
}

}  // namespace keyline::row
