#include "expr/function.hpp"
#include "expr/functions/prepared.hpp"
#include "expr/values/interval.hpp"
#include "expr/values/time_part.hpp"
#include "expr/values/value_text.hpp"
#include "row/calendar.hpp"
#include "row/time_pattern.hpp"

#include <fmt/core.h>

#include <cmath>

namespace keyline::expr {
namespace {

using row::micros_per_day;
using row::micros_per_second;
using row::TimePattern;
using row::Zone;

/// The part that the first argument names, which must have `member`.
template <class Member>
Prepared<TimePart> prepare_part(Binding& binding, Member TimePart::* member) {
    return {binding, 0, [member](Text name) {
                const TimePart* const found = find_time_part(name);
                if (found != nullptr && found->*member != nullptr) return *found;
                std::string names;
                for (const TimePart& part : time_parts()) {
                    if (part.*member != nullptr) names += fmt::format("{}{}", names.empty() ? "" : ", ", part.name());
                }
                throw Error(fmt::format("{} is not one of the parts {}", shown(name), names));
            }};
}

template <class In>
Binder applies_part(Int (*TimePart::*member)(In)) {
    return [member](Binding& binding) {
        binding.step.kernel.run = [member, part = prepare_part(binding, member)](const Call& call) -> VectorPtr {
            auto parts = part.for_batch();
            return each_row(call, [&](Risky cell, Text name, In value) -> Int {
                const TimePart* const found = parts.get(cell, name);
                return found == nullptr ? 0 : (found->*member)(value);
            });
        };
    };
}

double seconds_of(Int micros) { return static_cast<double>(micros) / micros_per_second; }

/// A whole year counts as 365.25 days.
double seconds_of(Interval value) {
    const Int years = value.months / 12;
    const Int days = years * 365 + Int{value.months % 12} * days_per_month + value.days;
    return static_cast<double>(days * 86'400 + years * 21'600) + seconds_of(value.micros);
}

/// `epoch` is the one part that is a float.
template <class In>
Binder date_part(Int (*TimePart::*member)(In)) {
    return [member](Binding& binding) {
        const Node& part = binding.arguments[0];
        if (!part.is_known() || lowered(part.value<Text>()) != "epoch") return applies_part(member)(binding);
        binding.step.type = Type(Kind::floating);
        binding.step.kernel = lift([](Text, In value) { return seconds_of(value); });
    };
}

/// A function such as `year`, which is `date_part` with its own name.
Function part_function(Text name, Text aliases, Text summary, Text example) {
    const TimePart& part = *find_time_part(name);
    Function function{
        name, aliases, summary, example, {{"timestamp -> int", lift([&part](Int t) { return part.of_timestamp(t); })}}};
    if (part.of_interval != nullptr) {
        function.overloads.emplace_back("interval -> int", lift([&part](Interval i) { return part.of_interval(i); }));
    }
    return function;
}

/// The number of a part's boundaries from one time to another.
void bind_date_diff(Binding& binding) {
    binding.step.kernel.run = [part = prepare_part(binding, &TimePart::truncate)](const Call& call) -> VectorPtr {
        auto parts = part.for_batch();
        return each_row(call, [&](Risky cell, Text name, Int from, Int to) -> Int {
            const TimePart* const found = parts.get(cell, name);
            if (found == nullptr) return 0;
            const Interval unit = found->unit;
            if (length_of(unit) == 0) return cell.fail(fmt::format("{} is not a length of time", shown(name)));
            const auto count = [&](Int micros) {
                if (unit.micros != 0) return row::floor_div(micros, unit.micros);
                const Int days = row::floor_div(micros, micros_per_day);
                const row::Date date = row::date_of(days);
                return unit.days != 0 ? days : row::floor_div(date.year * 12 + date.month - 1, unit.months);
            };
            Int difference = 0;
            if (__builtin_sub_overflow(count(to), count(from), &difference))
                return cell.fail("`date_diff` overflows int");
            return difference / std::max(unit.days, 1);
        });
    };
    binding.step.kernel.can_fail = true;
}

/// An instant becomes the zone's wall-clock time. A date becomes the instant at which it starts there.
Binder moves_to_zone(std::size_t zone_index) {
    return [zone_index](Binding& binding) {
        const bool is_day = binding.arguments[1 - zone_index].kind() == Kind::date;
        const Prepared<Zone> zone(binding, zone_index, [](Text name) {
            if (const std::optional<Zone> found = Zone::named(name)) return *found;
            throw Error(fmt::format("{} is not a time zone, such as 'Europe/Berlin'", shown(name)));
        });
        binding.step.kernel.run = [zone, is_day](const Call& call) -> VectorPtr {
            auto zones = zone.for_batch();
            return each_row(call, [&](Risky cell, Text name, Int time) -> Int {
                const Zone* const found = zones.get(cell, name);
                if (found == nullptr) return 0;
                return is_day ? found->to_instant(time * micros_per_day) : found->to_local(time);
            });
        };
        if (zone_index == 1) binding.step.kernel = swapped(binding.step.kernel);
    };
}

Binder prints_time(std::size_t pattern_index) {
    return [pattern_index](Binding& binding) {
        const Prepared<TimePattern> pattern(binding, pattern_index, [](Text text) { return TimePattern(text); });
        binding.step.kernel.run = [pattern](const Call& call) -> VectorPtr {
            auto patterns = pattern.for_batch();
            Array<char> out;
            return each_row(call, [&](Risky cell, Int time, Text text) {
                out.clear();
                if (const TimePattern* const found = patterns.get(cell, text)) found->print(time, out);
                return cell.copy(out);
            });
        };
        if (pattern_index == 0) binding.step.kernel = swapped(binding.step.kernel);
    };
}

std::vector<TimePattern> patterns_of(const Node& argument) {
    const bool is_list = argument.kind() == Kind::list;
    const ListRange range = is_list ? argument.value<ListRange>() : ListRange{0, 1};
    const auto texts =
        (is_list ? argument.constant->child(0) : *argument.constant).values<Text>().subspan(range.begin, range.size);
    try {
        return {texts.begin(), texts.end()};
    } catch (const Error& error) {
        refuse(argument.place, error.what());
    }
}

std::vector<Overload> parses_time(bool or_null) {
    const Binder bind = [or_null](Binding& binding) {
        const Node& argument = binding.known(1, "pattern");
        binding.step.kernel = lift([or_null, patterns = patterns_of(argument), wanted = shown(*argument.constant, 0)](
                                       Risky cell, Text text) -> Int {
            for (const TimePattern& pattern : patterns) {
                if (Int micros = 0; pattern.parse(text, {}, micros)) return micros;
            }
            if (or_null) return cell.null();
            return cell.fail(fmt::format("{} does not fit the pattern {}", shown(text), wanted));
        });
        binding.step.kernel.can_fail = !or_null;
    };
    return {{"string, string -> timestamp", bind}, {"string, [string] -> timestamp", bind}};
}

std::vector<Overload> epoch_ms() {
    return {
        {"timestamp -> int", lift([](Int micros) { return micros / 1000; })},
        {"interval -> int", lift([](Interval value) {
             return static_cast<Int>(length_of({value.months, value.days}) / 1000) + value.micros / 1000;
         })},
        {"int -> timestamp", lift([](Risky cell, Int millis) -> Int {
             if (is_timestamp(Int128{millis} * 1000)) return millis * 1000;
             return cell.fail(fmt::format("epoch_ms({}) overflows timestamp", millis));
         })},
    };
}

Kernel to_timestamp() {
    return lift([](Risky cell, double seconds) -> Int {
        const double micros = std::nearbyint(seconds * micros_per_second);
        if (std::abs(micros) <= static_cast<double>(farthest_day * micros_per_day)) return static_cast<Int>(micros);
        return cell.fail(fmt::format("to_timestamp({}) overflows timestamp", shown(seconds)));
    });
}

}  // namespace

Functions time_functions() {
    return {
        {"date_trunc",
         "datetrunc",
         "The start of the year, day, hour or other part that a time is in.",
         "date_trunc('month', date '2026-03-15') = '2026-03-01'",
         {{"string, timestamp -> timestamp", applies_part(&TimePart::truncate)}}},
        {"date_part",
         "datepart extract",
         "One part of a time or an interval, also as `extract(part from t)`.",
         "date_part('dow', date '2026-03-15') = 0",
         {{"string, timestamp -> int", date_part(&TimePart::of_timestamp)},
          {"string, interval -> int", date_part(&TimePart::of_interval)}}},
        {"date_diff",
         "datediff",
         "How many of a part's boundaries lie from one time to another.",
         "date_diff('month', date '2026-01-31', date '2026-02-01') = 1",
         {{"string, timestamp, timestamp -> int", bind_date_diff}}},
        part_function("year", "", "The year.", "year(date '2026-03-15') = 2026"),
        part_function("quarter", "", "The quarter, from 1.", "quarter(date '2026-03-15') = 1"),
        part_function("month", "", "The month, from 1.", "month(date '2026-03-15') = 3"),
        part_function("week", "weekofyear", "The ISO week.", "week(date '2026-03-15') = 11"),
        part_function("day", "dayofmonth", "The day of the month.", "day(date '2026-03-15') = 15"),
        part_function("dayofweek", "weekday", "The day of the week, from 0 for Sunday.",
                      "dayofweek(date '2026-03-15') = 0"),
        part_function("hour", "", "The hour.", "hour(timestamp '2026-03-15 10:04:11') = 10"),
        part_function("minute", "", "The minute.", "minute(timestamp '2026-03-15 10:04:11') = 4"),
        part_function("second", "", "The second.", "second(timestamp '2026-03-15 10:04:11') = 11"),
        {"timezone",
         "",
         "A zone's wall-clock time at an instant, or the instant at which a date starts there.",
         "hour(timezone('Europe/Berlin', timestamptz '2026-07-01 10:00:00Z')) = 12",
         {{"string, date -> timestamp", moves_to_zone(0)}, {"string, timestamp -> timestamp", moves_to_zone(0)}}},
        {"at time zone",
         "",
         "The same as `timezone`.",
         "hour(timestamptz '2026-07-01 10:00:00Z' at time zone 'Asia/Tokyo') = 19",
         {{"date, string -> timestamp", moves_to_zone(1)}, {"timestamp, string -> timestamp", moves_to_zone(1)}}},
        {"strftime",
         "",
         "A time as text, by a `%` pattern.",
         "strftime(date '2026-03-15', '%d %b') = '15 Mar'",
         {{"timestamp, string -> string", prints_time(1)}, {"string, timestamp -> string", prints_time(0)}}},
        {"strptime", "", "The time that text spells, by a pattern or the first of several that fits.",
         "strptime('15.03.2026', '%d.%m.%Y') = '2026-03-15'", parses_time(false)},
        {"try_strptime", "", "As `strptime`, but null where that fails.", "try_strptime('soon', '%Y') is null",
         parses_time(true)},
        {"epoch",
         "",
         "Seconds from 1970, or in an interval.",
         "epoch(interval '2 minutes') = 120",
         {{"timestamp -> float", lift([](Int micros) { return seconds_of(micros); })},
          {"interval -> float", lift([](Interval value) { return seconds_of(value); })}}},
        {"epoch_ms", "", "Milliseconds from 1970 or in an interval, or the time that many after 1970.",
         "epoch_ms(1500) = '1970-01-01 00:00:01.5'", epoch_ms()},
        {"epoch_us",
         "",
         "Microseconds from 1970.",
         "epoch_us(epoch_ms(2)) = 2000",
         {{"timestamp -> int", lift([](Int micros) { return micros; })}}},
        {"to_timestamp",
         "",
         "The time so many seconds after 1970.",
         "to_timestamp(60) = '1970-01-01 00:01:00'",
         {{"float -> timestamp", to_timestamp()}}},
    };
}

}  // namespace keyline::expr
