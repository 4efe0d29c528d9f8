#pragma once

#include "row/vector.hpp"

namespace keyline::row {

/// Writes the values of one vector, which must outlive it. Make one per batch: it renders the field names once.
class JsonWriter {
public:
    explicit JsonWriter(const Vector& values);

    /// Appends minified JSON. NaN and the infinities are the strings "NaN", "Infinity" and "-Infinity".
    void write(std::size_t row, Array<char>& out) const;

private:
    void write_list(ListRange list, Array<char>& out) const;
    void write_record(std::size_t row, Array<char>& out) const;

    const Vector* values_;
    bool has_fixed_width_;
    std::size_t record_room_ = 2;  // For the braces, the names and all values of a fixed width.
    std::vector<JsonWriter> children_;
    Array<char> lead_;  // What comes before this value as a field: `{"name":` or `,"name":`.
};

/// Appends UTF-8 text in quotes, with escapes.
void write_json_string(std::string_view text, Array<char>& out);

/// Appends a value that is not null as a file shows it outside JSON: a scalar bare, a list or a record as JSON.
void write_plain(const Vector& values, std::size_t row, Array<char>& out);

}  // namespace keyline::row
