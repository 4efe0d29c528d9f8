#pragma once

#include "row/vector.hpp"
#include "row/zone.hpp"

namespace keyline::expr {

/// About 270,000 years either side of 1970. It leaves room to truncate a timestamp or move it to a zone unchecked.
inline constexpr std::int64_t farthest_day = 100'000'000;

constexpr bool is_date(row::Int128 days) { return days >= -farthest_day && days <= farthest_day; }
constexpr bool is_timestamp(row::Int128 micros) {
    return micros >= -farthest_day * row::micros_per_day && micros <= farthest_day * row::micros_per_day;
}

/// A part of a time, as `date_part`, `date_trunc` and intervals name it. What it does not have is zero or null.
struct TimePart {
    std::string_view names;  // Apart by spaces.
    row::Interval unit;
    std::int64_t (*of_timestamp)(std::int64_t micros);
    std::int64_t (*of_interval)(row::Interval value);
    std::int64_t (*truncate)(std::int64_t micros);

    std::string_view name() const { return names.substr(0, names.find(' ')); }
};

std::span<const TimePart> time_parts();

/// By any of its names, in any case.
const TimePart* find_time_part(std::string_view name);

/// Whether `word` is one of the space-separated `words`, in any case.
bool has_word(std::string_view words, std::string_view word);

}  // namespace keyline::expr
