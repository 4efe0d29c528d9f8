#pragma once

#include "row/vector.hpp"

/// What steps do with whole vectors.
namespace keyline::job {

using RowList = Array<std::uint32_t>;

/// A vector of ints or timestamps.
row::VectorPtr numbers(row::Kind kind, std::span<const std::int64_t> values);

/// `size` booleans, all false or all true.
std::shared_ptr<row::Vector> falses(std::size_t size);
std::shared_ptr<row::Vector> trues(std::size_t size);

/// The records with only the fields of `type`, which they all have, in the same order. Any other kind stays as it is.
row::VectorPtr project(const row::VectorPtr& values, const row::Type& type);

/// Records of `type`, with each field from `added` if it has it, or else from `kept`.
row::VectorPtr combine(const row::Type& type, const row::Vector& kept, const row::Vector& added);

/// Sets `differs[row]` to 1 where two vectors of one type would be written differently. Nulls are equal.
void mark_differences(const row::Vector& a, const row::Vector& b, std::span<std::uint8_t> differs);

/// The rows whose flag is 1.
RowList rows_where(std::span<const std::uint8_t> flags);

/// The rows below `size`.
RowList all_rows(std::size_t size);

/// Removes the rows that failed from rows that are in order.
void remove_failed(RowList& rows, const Failures& failures);

/// Forgets the failures of the rows in which `absent` is true.
void excuse(Failures& failures, const row::Vector& absent);

/// The flags of `absent`, which may be unset, and true for the rows that have failed.
row::VectorPtr absent_or_failed(const row::VectorPtr& absent, std::size_t size, const Failures& failures);

/// Adds the failures of rows that have not failed yet. `more` may be in any order, and of one row's only one counts.
void add_failures(Failures& failures, Failures more);

}  // namespace keyline::job
