#pragma once

#include <cstdint>

namespace keyline::row {

/// A day of the Gregorian calendar, carried back before its start. The year before 1 is 0.
struct Date {
    std::int64_t year = 1970;
    int month = 1;
    int day = 1;

    friend bool operator==(const Date&, const Date&) = default;
};

/// Division that rounds down, by a positive divisor.
constexpr std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
    return value / divisor - (value % divisor < 0 ? 1 : 0);
}

constexpr std::int64_t floor_mod(std::int64_t value, std::int64_t divisor) {
    return value % divisor + (value % divisor < 0 ? divisor : 0);
}

constexpr int days_in_month(std::int64_t year, int month) {
    if (month != 2) return 30 + ((month + month / 8) & 1);
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
}

namespace calendar {
// Counting years from March puts the leap day last. The calendar repeats every 400 years, so counting from many such
// cycles ago keeps all the arithmetic unsigned.
inline constexpr std::uint64_t days_per_cycle = 146'097;
inline constexpr std::uint64_t cycles_before_year_0 = std::uint64_t{1} << 32;
inline constexpr std::uint64_t years_before_year_0 = 400 * cycles_before_year_0;
inline constexpr std::uint64_t days_before_1970 = days_per_cycle * cycles_before_year_0 + 719'468;
}  // namespace calendar

/// Days from 1970-01-01.
constexpr std::int64_t days_of(Date date) {
    const std::uint64_t years = calendar::years_before_year_0 + date.year - (date.month < 3 ? 1 : 0);
    const auto month = static_cast<unsigned>(date.month + (date.month < 3 ? 9 : -3));
    const std::uint64_t centuries = years / 100;
    const std::uint64_t days = years * 1461 / 4 - centuries + centuries / 4 + (month * 153 + 2) / 5 + date.day - 1;
    return static_cast<std::int64_t>(days - calendar::days_before_1970);
}

constexpr Date date_of(std::int64_t days) {
    const std::uint64_t quarters = 4 * (calendar::days_before_1970 + days) + 3;
    const unsigned in_century = static_cast<unsigned>(quarters % calendar::days_per_cycle) | 3U;
    const std::uint64_t years = quarters / calendar::days_per_cycle * 100 + in_century / 1461;
    const unsigned fifths = in_century % 1461 / 4 * 5 + 2;
    const auto month = static_cast<int>(fifths / 153);
    return {static_cast<std::int64_t>(years - calendar::years_before_year_0) + (month < 10 ? 0 : 1),
            month + (month < 10 ? 3 : -9), static_cast<int>(fifths % 153 / 5 + 1)};
}

/// 0 for Sunday to 6 for Saturday.
constexpr int weekday_of(std::int64_t days) { return static_cast<int>(floor_mod(days + 4, 7)); }

/// 1 for the first of January.
constexpr int day_of_year(std::int64_t days) {
    return static_cast<int>(days - days_of({date_of(days).year, 1, 1})) + 1;
}

struct IsoWeek {
    std::int64_t year;
    int week;
};

/// A week starts on Monday, and belongs to the year of its Thursday.
constexpr IsoWeek iso_week_of(std::int64_t days) {
    const std::int64_t thursday = days - floor_mod(days + 3, 7) + 3;
    return {date_of(thursday).year, (day_of_year(thursday) + 6) / 7};
}

}  // namespace keyline::row
