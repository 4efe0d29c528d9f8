#pragma once

#include "format/format.hpp"

namespace keyline::format {

struct CsvLayout : Layout {
    char separator = ',';
    std::size_t width = 0;             // The cells of a row.
    std::size_t least_width = 0;       // Columns with no name at the end of the header may be left out.
    std::vector<std::size_t> columns;  // Of each declared field.
    bool has_header = true;

    // A column's name shows how its cells were written.
    std::vector<std::size_t> padded;         // Its spaces are layout, not text.
    std::vector<std::size_t> always_quoted;  // Its quotes do not tell an empty string from null.
};

/// A name for each column that no other has: its own without outer spaces, `a_2` for the second `a`, and `column_3` for
/// a third column that has none.
std::vector<std::string> distinct_names(std::span<const std::string> names);

/// The separator that a spreadsheet names in a line such as `sep=;` above the header.
std::optional<char> stated_separator(std::string_view line);

/// Finds the separator and the columns at the start of a file. The frame is empty, and ends where the rows begin. It
/// has no layout if it needs more bytes or, `at_end`, if the file has no content. Throws `Error` if there is no header.
Frame find_csv_layout(std::string_view bytes, bool at_end, const Options& options, const row::Type& declared);

}  // namespace keyline::format
