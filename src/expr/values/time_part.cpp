#include "expr/values/time_part.hpp"

#include "row/calendar.hpp"
#include "row/number_text.hpp"

#include <array>

namespace keyline::expr {
namespace {

using row::floor_div;
using row::floor_mod;
using row::Interval;
using Int = std::int64_t;

constexpr Int second = row::micros_per_second;
constexpr Int minute = 60 * second;
constexpr Int hour = 60 * minute;
constexpr Int day = row::micros_per_day;

Int days(Int micros) { return floor_div(micros, day); }
row::Date date(Int micros) { return row::date_of(days(micros)); }

template <Int Unit>
Int round_down(Int micros) {
    return micros - floor_mod(micros, Unit);
}

template <int Months>
Int round_to_months(Int micros) {
    const row::Date from = date(micros);
    return row::days_of({from.year, (from.month - 1) / Months * Months + 1, 1}) * day;
}

template <int Years>
Int round_to_years(Int micros) {
    return row::days_of({date(micros).year / Years * Years, 1, 1}) * day;
}

Int monday(Int micros) { return (days(micros) - floor_mod(days(micros) + 3, 7)) * day; }

/// Centuries and millennia count from the year 1, and there is none numbered 0.
template <int Years>
Int era(Int micros) {
    const Int year = date(micros).year;
    return year > 0 ? (year - 1) / Years + 1 : year / Years - 1;
}

template <Int Unit, Int Within>
constexpr TimePart clock_part(std::string_view names) {
    return {names,
            {0, 0, Unit},
            [](Int t) { return floor_mod(t, Within) / Unit; },
            [](Interval i) { return (Within == day ? i.micros : i.micros % Within) / Unit; },
            round_down<Unit>};
}

template <int Years>
constexpr TimePart years_part(std::string_view names, Int (*of_timestamp)(Int)) {
    return {names,
            {12 * Years},
            of_timestamp,
            [](Interval i) -> Int { return i.months / (12 * Years); },
            round_to_years<Years>};
}

constexpr auto parts = std::to_array<TimePart>({
    years_part<1>("year years y yr yrs", [](Int t) { return date(t).year; }),
    {"month months mon mons",
     {1},
     [](Int t) -> Int { return date(t).month; },
     [](Interval i) -> Int { return i.months % 12; },
     round_to_months<1>},
    {"day days d dayofmonth",
     {0, 1},
     [](Int t) -> Int { return date(t).day; },
     [](Interval i) -> Int { return i.days; },
     round_down<day>},
    clock_part<hour, day>("hour hours h hr hrs"),
    clock_part<minute, hour>("minute minutes m min mins"),
    clock_part<second, minute>("second seconds s sec secs"),
    clock_part<1000, minute>("millisecond milliseconds ms msec msecs msecond mseconds"),
    clock_part<1, minute>("microsecond microseconds us usec usecs usecond useconds"),
    {"week weeks w weekofyear", {0, 7}, [](Int t) -> Int { return row::iso_week_of(days(t)).week; }, nullptr, monday},
    {"quarter quarters",
     {3},
     [](Int t) -> Int { return (date(t).month + 2) / 3; },
     [](Interval i) -> Int { return i.months % 12 / 3 + 1; },
     round_to_months<3>},
    years_part<10>("decade decades dec decs", [](Int t) { return date(t).year / 10; }),
    years_part<100>("century centuries cent c", era<100>),
    years_part<1000>("millennium millennia millenniums mil mils", era<1000>),
    {"dayofweek dow weekday", {}, [](Int t) -> Int { return row::weekday_of(days(t)); }, nullptr, round_down<day>},
    {"isodow", {}, [](Int t) { return floor_mod(days(t) + 3, 7) + 1; }, nullptr, round_down<day>},
    {"dayofyear doy", {}, [](Int t) -> Int { return row::day_of_year(days(t)); }, nullptr, round_down<day>},
    {"isoyear",
     {},
     [](Int t) { return row::iso_week_of(days(t)).year; },
     nullptr,
     [](Int t) { return monday(row::days_of({row::iso_week_of(days(t)).year, 1, 4}) * day); }},
    {"yearweek",
     {},
     [](Int t) {
         const row::IsoWeek week = row::iso_week_of(days(t));
         return week.year * 100 + (week.year > 0 ? week.week : -week.week);
     },
     nullptr,
     monday},
});

}  // namespace

std::span<const TimePart> time_parts() { return parts; }

const TimePart* find_time_part(std::string_view name) {
    for (const TimePart& part : parts) {
        if (has_word(part.names, name)) return &part;
    }
    return nullptr;
}

bool has_word(std::string_view words, std::string_view word) {
    while (true) {
        const std::size_t end = words.find(' ');
        if (row::equal_ignoring_case(words.substr(0, end), word)) return true;
        if (end == std::string_view::npos) return false;
        words.remove_prefix(end + 1);
    }
}

}  // namespace keyline::expr
