#pragma once

#include "row/row_list.hpp"
#include "row/vector.hpp"

/// What steps do with whole vectors.
namespace keyline::job {

using row::add_failures;
using row::all_rows;
using row::remove_failed;
using row::RowList;
using row::rows_where;

/// A vector of one row. It owns its text.
template <class T>
row::VectorPtr lone_value(row::Kind kind, T value) {
    auto vector = std::make_shared<row::Vector>(row::Type(kind), 1);
    if constexpr (std::is_same_v<T, std::string_view>) value = vector->arena().copy(value);
    vector->values<T>().front() = value;
    return vector;
}

/// `size` booleans, each of which is `holds(row)`.
std::shared_ptr<row::Vector> flags_where(std::size_t size, auto holds) {
    auto vector = std::make_shared<row::Vector>(row::Type(row::Kind::boolean), size);
    std::uint8_t* const flags = vector->values<std::uint8_t>().data();
    for (std::size_t row = 0; row < size; ++row) flags[row] = holds(row) ? 1 : 0;
    return vector;
}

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

/// Forgets the failures of the rows in which `absent` is true.
void excuse(Failures& failures, const row::Vector& absent);

/// The flags of `absent`, which may be unset, and true for the rows that have failed.
row::VectorPtr absent_or_failed(const row::VectorPtr& absent, std::size_t size, const Failures& failures);

}  // namespace keyline::job
