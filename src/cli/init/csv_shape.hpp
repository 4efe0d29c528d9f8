#pragma once

#include "cli/init/sample.hpp"

namespace keyline::cli::init {

/// How the start of a file is laid out as a table.
struct CsvShape {
    char separator = ',';
    bool has_header = true;
    bool is_header_certain = true;
    std::size_t rows_above = 0;  // Titles and the like.
    std::vector<std::string> names;
};

/// Unless the file `is_named_so`, empty where it does not look like a table.
std::optional<CsvShape> find_csv_shape(const Sample::Head& head, bool is_named_so);

}  // namespace keyline::cli::init
