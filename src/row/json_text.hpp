#pragma once

#include "row/json_writer.hpp"

#include <string>

/// JSON as strings, for messages and other text that is written once.
namespace keyline::row {

inline std::string json_string(std::string_view text) {
    Array<char> json;
    write_json_string(text, json);
    return {json.begin(), json.end()};
}

inline std::string json_of(const Vector& values, std::size_t row) {
    Array<char> json;
    JsonWriter(values).write(row, json);
    return {json.begin(), json.end()};
}

}  // namespace keyline::row
