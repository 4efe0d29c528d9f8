#include "job/yaml/entries.hpp"

#include "base/nearest.hpp"
#include "job/yaml/quantities.hpp"
#include "row/number_text.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

namespace keyline::job {
namespace {

using Form = YamlNode::Form;

void expect(bool holds, const YamlNode& value, const Option& option, std::string_view form) {
    if (holds) return;
    value.refuse(fmt::format("`{}` takes {}", option.name, form), fmt::format("it is {}", option.summary));
}

bool is_text(const YamlNode& value) { return value.form == Form::scalar; }
void check_choice(const YamlNode& value, const Option& option) {
    const std::vector<std::string> choices = absl::StrSplit(std::string(option.choices), ' ', absl::SkipEmpty());
    if (choices.empty() || std::ranges::count(choices, value.text) != 0) return;
    const std::string lead = nearest_name(value.text, choices) ? suggest(value.text, choices, {}) + " It" : "it";
    value.refuse(fmt::format("`{}` cannot be `{}`", option.name, value.text),
                 fmt::format("{} is {}", lead, option.summary));
}

bool has_entries(const YamlNode& value) { return value.form == Form::map && !value.children.empty(); }

}  // namespace

void check_entries(const YamlNode& map, std::span<const Option> options, std::string_view owner) {
    std::vector<std::string> names;
    names.reserve(options.size());
    for (const Option& option : options) names.emplace_back(option.name);
    if (map.form != Form::map) {
        map.refuse(fmt::format("{} is a map of entries", owner), suggest("", names, "it takes"));
    }
    for (const YamlNode& entry : map.children) {
        const auto found = std::find(names.begin(), names.end(), entry.name);
        if (found == names.end()) {
            entry.refuse_name(fmt::format("{} has no entry `{}`", owner, entry.name),
                              suggest(entry.name, names, "it takes"));
        }
        check_value(entry, options[found - names.begin()]);
    }
    for (const Option& option : options) {
        if (!option.required || map.find(option.name) != nullptr) continue;
        map.refuse(fmt::format("{} needs `{}`", owner, option.name),
                   fmt::format("add `{}`: {}", option.name, option.summary));
    }
}

void check_value(const YamlNode& value, const Option& option) {
    switch (option.holds) {
        case Holds::nothing: return expect(value.form == Form::empty, value, option, "no value");
        case Holds::text:
            expect(is_text(value) && !value.text.empty(), value, option, "one piece of text");
            return check_choice(value, option);
        case Holds::texts:
            for (const YamlNode* item : value.one_or_many())
                expect(is_text(*item), *item, option, "text, or a list of it");
            return;
        case Holds::properties:
            if (value.form == Form::map && std::ranges::all_of(value.children, is_text)) return;
            // Its line may hold a secret.
            throw Error(fmt::format("{}: `{}` takes entries `NAME: VALUE`", value.place(), option.name));
        case Holds::flag:
        case Holds::character:
        case Holds::duration:
        case Holds::zone: return expect(is_text(value), value, option, "one value");
        case Holds::expression:
        case Holds::type: return;  // Whoever reads them can say more about what is wrong.
        case Holds::expression_or_expressions:
            if (value.form != Form::map) return;
            [[fallthrough]];
        case Holds::expressions: return expect(has_entries(value), value, option, "entries `NAME: EXPRESSION`");
        case Holds::types: return expect(has_entries(value), value, option, "entries `NAME: TYPE`");
        case Holds::name_or_options:
            if (is_text(value)) return;
            [[fallthrough]];
        case Holds::options: return check_entries(value, option.inner, fmt::format("`{}`", option.name));
        case Holds::named_options:
            expect(has_entries(value), value, option, "one entry for each, under its name");
            for (const YamlNode& entry : value.children) {
                check_name(entry, entry.name);
                const std::string_view singular = option.name.substr(0, option.name.size() - 1);
                check_entries(entry, option.inner, fmt::format("{} `{}`", singular, entry.name));
            }
            return;
        case Holds::listed_options:
            expect(value.form == Form::list, value, option, "a list, with `- ` before each item");
            for (const YamlNode& item : value.children) {
                check_entries(item, option.inner, fmt::format("an item of `{}`", option.name));
            }
            return;
        case Holds::named_records:
            expect(value.form == Form::map, value, option, "entries `NAME: [RECORD, ...]`");
            for (const YamlNode& entry : value.children) {
                expect(entry.form == Form::list, entry, option, "a list of records under each name, or `[]` for none");
            }
            return;
        case Holds::steps: return expect(value.form == Form::list, value, option, "a list, with `- ` before each step");
    }
}

void check_name(const YamlNode& where, const std::string& name) {
    const auto is_allowed = [](char c) {
        return absl::ascii_isalnum(c) || !absl::ascii_isascii(c) || c == '_' || c == '-' || c == '.';
    };
    if (std::all_of(name.begin(), name.end(), is_allowed)) return;
    where.refuse(fmt::format("`{}` cannot be a name", name), "use letters, digits, `_`, `-` and `.`");
}

bool flag_of(const YamlNode& value) {
    bool flag = false;
    if (!row::parse_bool(value.text, flag)) value.refuse(fmt::format("`{}` is `true` or `false`", value.name));
    return flag;
}

char character_of(const YamlNode& value) {
    if (value.text == "\\t" || value.text == "tab") return '\t';
    if (value.text.size() != 1) {
        value.refuse(fmt::format("`{}` is one ASCII character", value.name), "write it in quotes: \";\" or \"\\t\"");
    }
    return value.text.front();
}

std::int64_t count_of(const YamlNode& value) {
    std::int64_t count = 0;
    if (!absl::SimpleAtoi(value.text, &count) || count < 1) {
        value.refuse(fmt::format("`{}` is a number of records here", value.name), "write a whole number, from 1");
    }
    return count;
}

Micros duration_of(const YamlNode& value) {
    const auto duration = parse_duration(value.text);
    if (!duration) value.refuse(fmt::format("`{}` is not a duration", value.text), std::string(duration_help));
    return *duration;
}

row::Zone zone_of(const YamlNode& value) {
    const auto zone = row::Zone::named(value.text);
    if (!zone) {
        value.refuse(fmt::format("there is no time zone `{}`", value.text),
                     "use a name from the time zone database, such as `Europe/Berlin` or `UTC`");
    }
    return *zone;
}

}  // namespace keyline::job
