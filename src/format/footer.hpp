#pragma once

#include <string_view>

/// The rows that people and spreadsheets put below a table. They may equally be records, so they are never skipped.
namespace keyline::format {

/// Whether a cell says no more than "Total" or the like.
bool is_totals_label(std::string_view cell);

/// "a row of totals" or "a note" if that is what a line of CSV looks like, and otherwise empty.
std::string_view footer_kind(std::string_view line, char separator);

}  // namespace keyline::format
