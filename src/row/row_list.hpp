#pragma once

#include "base/names.hpp"

/// Some of a batch's rows, and those that have failed. Both are kept in the order of the rows.
namespace keyline::row {

using RowList = Array<std::uint32_t>;

/// `size` rows in a row.
RowList all_rows(std::size_t size, std::size_t first = 0);

/// The rows whose flag is 1.
RowList rows_where(std::span<const std::uint8_t> flags);

void remove_failed(RowList& rows, const Failures& failures);

/// `more` may be in any order. Only a row's first failure stays.
void add_failures(Failures& failures, Failures more);

}  // namespace keyline::row
