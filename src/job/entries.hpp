#pragma once

#include "base/names.hpp"
#include "job/document.hpp"
#include "row/zone.hpp"

#include <span>

namespace keyline::job {

/// What an entry's value is.
enum class Holds : std::uint8_t {
    nothing,
    text,
    texts,  // One, or a list.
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
    named_options,  // `{NAME: such a map}`
    steps,
};

/// One entry that a job file may have.
struct Option {
    std::string_view name;
    Holds holds;
    std::string_view summary;
    bool required = false;
    std::span<const Option> inner = {};
};

/// Throws `Error` unless the node is a map of only these entries, with the required ones, each of the right form.
/// `owner` is what messages call the map, such as "a source".
void check_entries(const Node& map, std::span<const Option> options, std::string_view owner);

/// The same for the value of one entry.
void check_value(const Node& value, const Option& option);

/// Throws `Error` unless the entry's name is fit to name a source, a stream, a sink or a step's state.
void check_name(const Node& where, const std::string& name);

/// These read a value that has been checked, and throw `Error` if it has the wrong spelling.
bool flag_of(const Node& value);
char character_of(const Node& value);
Micros duration_of(const Node& value);
row::Zone zone_of(const Node& value);

}  // namespace keyline::job
