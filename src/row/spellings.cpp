#include "row/spellings.hpp"

#include "row/number_text.hpp"
#include "row/time_pattern.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::row {
namespace {

constexpr std::string_view everyday_days[] = {
    "%d/%m/%Y",    "%m/%d/%Y",     "%d.%m.%Y",      "%m.%d.%Y",    "%d-%m-%Y", "%m-%d-%Y",  "%d %b %Y",
    "%d-%b-%Y",    "%d/%b/%Y",     "%d. %b %Y",     "%d%b%Y",      "%b %d %Y", "%b %d, %Y", "%Y-%b-%d",
    "%a %b %d %Y", "%a, %d %b %Y", "%a, %b %d, %Y", "%a %d %b %Y", "%d/%m/%y", "%m/%d/%y",  "%d.%m.%y",
    "%d-%m-%y",    "%m-%d-%y",     "%y-%m-%d",      "%y/%m/%d",    "%d-%b-%y", "%d %b %y",
};
constexpr std::string_view everyday_clocks[] = {
    " %H:%M",  " %H:%M:%S",  " %H:%M:%S.%f", " %H:%M:%S %z",  " %I:%M %p",    " %I:%M:%S %p",
    ", %H:%M", ", %H:%M:%S", ", %I:%M %p",   ", %I:%M:%S %p", ":%H:%M:%S %z", ":%H:%M:%S",
};
constexpr std::string_view everyday_wholes[] = {"%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %z %Y",
                                                "%a %b %d %H:%M:%S.%f %Y"};

struct EverydayTime {
    Type type;
    TimePattern pattern;
};

std::vector<EverydayTime> everyday_times() {
    std::vector<EverydayTime> all;
    const auto add = [&](Kind kind, const std::string& pattern) {
        all.push_back({Type::spelled(kind, pattern), TimePattern(pattern)});
    };
    for (const std::string_view day : everyday_days) {
        add(Kind::date, std::string(day));
        for (const std::string_view clock : everyday_clocks) add(Kind::timestamp, fmt::format("{}{}", day, clock));
    }
    for (const std::string_view whole : everyday_wholes) add(Kind::timestamp, std::string(whole));
    return all;
}

bool holds_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != text.npos; });
}

}  // namespace

std::vector<Type> time_types_for(std::string_view text) {
    static const std::vector<EverydayTime> all = everyday_times();
    std::vector<Type> types;
    for (const auto& [type, pattern] : all) {
        if (std::int64_t days = 0; pattern.parse_date(text, days)) types.push_back(type);
    }
    return types;
}

std::string help_for_dressed_number(std::string_view text) {
    text = trimmed(text);
    const auto because = [](std::string_view cause) {
        return fmt::format("it has {}; save plain numbers, or read it as a string and use `replace` and `cast`", cause);
    };
    if (text.size() > 1 && text.starts_with('#')) {
        return "that is a spreadsheet's error; correct its formula, or list it in the format's `nulls`";
    }
    // Full-width digits start with these two bytes.
    if (holds_any(text, {"\xef\xbc"})) return because("full-width characters");
    if (std::ranges::none_of(text, is_digit)) return {};
    if (holds_any(text, {"\u00a0", "\u202f", "\u2009"})) return because("a no-break or thin space");
    if (holds_any(text, {"\u2212", "\u2013"})) return because("a typographic minus sign");
    if (text.starts_with('(') && text.ends_with(')')) return because("brackets for a minus sign");
    if (text.ends_with('-')) return because("its minus sign at the end");
    if (holds_any(text, {"$", "€", "£", "¥", "₹", "%"})) return because("a currency or percent sign");
    if (text.find_first_not_of("0123456789+-.,' ") != text.npos) {
        return text.find(' ') == text.npos ? "" : because("a unit or a word beside the number");
    }
    return holds_any(text, {" ", "'"}) ? because("marks between its thousands") : "";
}

}  // namespace keyline::row
