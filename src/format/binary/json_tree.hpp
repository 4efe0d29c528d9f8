#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace keyline::format::binary {

/// A JSON value to walk at leisure: a schema, an answer of the registry, a value on its way into a map or a union.
struct Json {
    enum class Form : std::uint8_t { null, boolean, number, string, array, object };

    /// The member of an object with this name, or null.
    const Json* find(std::string_view member) const;
    /// That member's `text`; empty if there is none.
    std::string_view text_of(std::string_view member) const;
    /// That member's `items`.
    const std::vector<Json>& items_of(std::string_view member) const;
    /// For a message: a scalar's text, or else what it is.
    std::string_view outline() const;

    Form form = Form::null;
    std::string text;  // A string's content; a number or a bool as it is written.
    std::string name;  // As a member of an object.
    std::vector<Json> items;
};

/// Throws `Fault`.
Json parse_json(std::string_view text);

/// UTF-8 text as a JSON string.
std::string json_string(std::string_view text);

}  // namespace keyline::format::binary
