#pragma once

#include "row/calendar.hpp"
#include "row/number_text.hpp"
#include "row/zone.hpp"

/// Dates and timestamps as ISO 8601 or epoch numbers, under the conventions of `number_text.hpp`.
namespace keyline::row {

/// Year first, with `-`, `/` or `.`; then perhaps a time after `T` or a space; then perhaps an offset. A time with no
/// offset is in `zone`. Digits beyond microseconds are dropped.
bool parse_timestamp(std::string_view text, const Zone& zone, std::int64_t& micros);

/// The date as written. A time of day other than midnight is a loss.
bool parse_date(std::string_view text, Loss loss, std::int64_t& days);

/// The decimals of a second that `s`, `ms`, `us` or `ns` counts in.
std::optional<int> epoch_decimals(std::string_view unit);

/// An epoch number must fall in the years 0 to 9999, which catches most numbers in the wrong unit.
inline constexpr std::int64_t first_epoch_micros = days_of({0, 1, 1}) * micros_per_day;
inline constexpr std::int64_t last_epoch_micros = days_of({10'000, 1, 1}) * micros_per_day - 1;

/// A count of such units from 1970, which may have a fraction.
bool parse_epoch(std::string_view text, int decimals, std::int64_t& micros);

/// `2026-01-01`
char* print_date(char* out, std::int64_t days);
/// `2026-01-01T00:00:10.500Z`, with 0, 3 or 6 decimals.
char* print_timestamp(char* out, std::int64_t micros);
inline std::string timestamp_text(std::int64_t micros) {
    std::string text(most_printed_chars, '\0');
    text.resize(print_timestamp(text.data(), micros) - text.data());
    return text;
}
/// `2026-01-01 00:00:10.5`, as a cast to string gives it.
char* print_sql_timestamp(char* out, std::int64_t micros);
/// `1 year 2 months 3 days 04:05:06.5`. Needs room for twice `most_printed_chars`.
char* print_interval(char* out, Interval value);

}  // namespace keyline::row
