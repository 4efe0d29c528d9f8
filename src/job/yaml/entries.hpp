#pragma once

#include "base/names.hpp"
#include "job/yaml/document.hpp"
#include "row/zone.hpp"

#include <span>

namespace keyline::job {

/// What an entry's value is.
enum class Holds : std::uint8_t {
    nothing,
    text,
    texts,       // One, or a list.
    properties,  // `{NAME: TEXT}`
    flag,
    character,
    duration,
    zone,
    expression,
    expressions,  // `{NAME: EXPR}`
    expression_or_expressions,
    type,
    types,    // `{NAME: TYPE}`
    options,  // A map of the `Option::inner` entries.
    name_or_options,
    named_options,   // `{NAME: such a map}`
    listed_options,  // A list of such maps.
    named_records,   // `{NAME: [RECORD]}`
    steps,
};

/// One entry that a job file may have.
struct Option {  // NOLINT(clang-analyzer-optin.performance.Padding): in the order in which the table reads
    std::string_view name;
    Holds holds;
    std::string_view summary;
    bool required = false;
    std::span<const Option> inner = {};
    /// All the texts that it may be, apart by spaces. The summary names them too. Empty if it may be any.
    std::string_view choices = {};
};

/// For `Option::required`.
inline constexpr bool required = true;

constexpr Option choice(std::string_view name, std::string_view summary, std::string_view choices) {
    return {.name = name, .holds = Holds::text, .summary = summary, .choices = choices};
}

/// Throws `Error` unless the node is a map of only these entries, with the required ones, each of the right form.
/// `owner` is what messages call the map, such as "a source".
void check_entries(const YamlNode& map, std::span<const Option> options, std::string_view owner);

/// The same for the value of one entry.
void check_value(const YamlNode& value, const Option& option);

/// Throws `Error` unless the entry's name is fit to name a source, a stream, a sink or a step's state.
void check_name(const YamlNode& where, const std::string& name);

/// These read a value that has been checked, and throw `Error` if it has the wrong spelling.
bool flag_of(const YamlNode& value);
char character_of(const YamlNode& value);
/// From 1 on.
std::int64_t count_of(const YamlNode& value);
Micros duration_of(const YamlNode& value);
row::Zone zone_of(const YamlNode& value);

}  // namespace keyline::job
