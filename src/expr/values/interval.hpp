#pragma once

#include "row/vector.hpp"
#include "row/zone.hpp"

#include <optional>

/// Arithmetic on intervals. An empty result is an overflow.
namespace keyline::expr {

inline constexpr int days_per_month = 30;

/// Reads `5 minutes`, `1.5h`, `1 day 02:00:00` or `1 week ago`.
std::optional<row::Interval> parse_interval(std::string_view text);

/// What intervals are compared by: microseconds, with months of 30 days.
inline row::Int128 length_of(row::Interval value) {
    return (row::Int128{value.months} * days_per_month + value.days) * row::micros_per_day + value.micros;
}

/// `a + b * times`
std::optional<row::Interval> add(row::Interval a, row::Interval b, std::int64_t times);
/// A fraction of a month becomes days, and of a day, time.
std::optional<row::Interval> scale(row::Interval value, double factor);

/// The timestamp `sign * by` later. Months come first, and stop at the end of a shorter month.
std::optional<std::int64_t> shift(std::int64_t micros, row::Interval by, int sign);

}  // namespace keyline::expr
