#include "row/time_pattern.hpp"

#include "row/time_scanner.hpp"

#include <fmt/core.h>

#include <array>
#include <chrono>

namespace keyline::row {
namespace {

constexpr std::array<std::string_view, 12> month_names{"January",   "February", "March",    "April",
                                                       "May",       "June",     "July",     "August",
                                                       "September", "October",  "November", "December"};
constexpr std::array<std::string_view, 7> day_names{"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                    "Thursday", "Friday", "Saturday"};
constexpr std::size_t abbreviated = 3;

/// The pattern that a specifier stands for, if it is short for several.
std::string_view expansion_of(char specifier) {
    switch (specifier) {
        case 'c': return "%Y-%m-%d %H:%M:%S";
        case 'F':
        case 'x': return "%Y-%m-%d";
        case 'T':
        case 'X': return "%H:%M:%S";
        case 'h': return "%b";
        case 'e': return "%-d";
        default: return {};
    }
}

/// The digits of a numeric specifier, or 0.
int width_of(char specifier) {
    const auto among = [&](std::string_view all) { return all.find(specifier) != all.npos; };
    if (among("dmyHIMSUVW")) return 2;
    if (among("uw")) return 1;
    if (among("gj")) return 3;
    if (among("GY")) return 4;
    if (among("f")) return 6;
    return among("n") ? 9 : 0;
}

bool take_name(TimeScanner& in, std::span<const std::string_view> names, int first, int& number) {
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (!in.take_word(names[i]) && !in.take_word(names[i].substr(0, abbreviated))) continue;
        number = first + static_cast<int>(i);
        return true;
    }
    return false;
}

std::int64_t number_for(char specifier, std::int64_t days, const Date& date, std::int64_t micros) {
    const std::int64_t seconds = micros / micros_per_second;
    switch (specifier) {
        case 'Y': return date.year;
        case 'y': return floor_mod(date.year, 100);
        case 'm': return date.month;
        case 'd': return date.day;
        case 'H': return seconds / 3600;
        case 'I': return (seconds / 3600 + 11) % 12 + 1;
        case 'M': return seconds / 60 % 60;
        case 'S': return seconds % 60;
        case 'g': return micros % micros_per_second / 1000;
        case 'f': return micros % micros_per_second;
        case 'n': return micros % micros_per_second * 1000;
        case 'j': return day_of_year(days);
        case 'w': return weekday_of(days);
        case 'u': return weekday_of(days - 1) + 1;
        case 'U': return (day_of_year(days) + 6 - weekday_of(days)) / 7;
        case 'W': return (day_of_year(days) + 6 - weekday_of(days - 1)) / 7;
        case 'G': return iso_week_of(days).year;
        default: return iso_week_of(days).week;
    }
}

std::string_view text_for(char specifier, std::int64_t days, const Date& date, std::int64_t micros) {
    switch (specifier) {
        case 'a': return day_names[weekday_of(days)].substr(0, abbreviated);
        case 'A': return day_names[weekday_of(days)];
        case 'b': return month_names[date.month - 1].substr(0, abbreviated);
        case 'B': return month_names[date.month - 1];
        case 'p': return micros < micros_per_day / 2 ? "AM" : "PM";
        case 'z': return "+00";
        default: return {};
    }
}

}  // namespace

struct TimePattern::Reading {
    WrittenTime time;
    std::optional<Zone> zone;
    std::optional<bool> afternoon;
    bool has_day = false;
    bool wants_recent_year = false;
    int year_day = -1;
    int weekday = -1;  // Sunday is 0 or 7.
    int week = 0;
    char week_specifier = 0;

    bool take(TimeScanner& in, const Piece& piece);
    bool take_zone(TimeScanner& in);
    std::int64_t day_in_week() const;
    void take_recent_year();
    bool settle();
};

bool TimePattern::Reading::take(TimeScanner& in, const Piece& piece) {
    const auto number = [&](int& value) { return in.take_number(1, piece.width, value); };
    switch (piece.specifier) {
        case 0: return is_space(piece.literal) ? in.take_spaces() : in.take(piece.literal);
        // Two digits under %Y would be read, silently, as a year of the first century.
        case 'G':
        case 'Y': return in.take_number(piece.width, piece.width, time.year);
        case 'y':
            if (!number(time.year)) return false;
            time.year += time.year < 69 ? 2000 : 1900;
            return true;
        case '?': return wants_recent_year = true;
        case 'm': return number(time.month);
        case 'b':
        case 'B': return take_name(in, month_names, 1, time.month);
        case 'd': has_day = true; return number(time.day);
        case 'j': return number(year_day);
        case 'a':
        case 'A': return take_name(in, day_names, 0, weekday);
        case 'w': return number(weekday) && weekday <= 6;
        case 'u': return number(weekday) && weekday >= 1 && weekday <= 7;
        case 'H': return number(time.hour) && time.hour < 24;
        case 'I': return number(time.hour) && time.hour >= 1 && time.hour <= 12;
        case 'p': afternoon = in.take_word("pm"); return *afternoon || in.take_word("am");
        case 'M': return number(time.minute);
        case 'S': return number(time.second);
        case 'g':
        case 'f':
        case 'n': return in.take_fraction(piece.width, time.micros);
        case 'z': return in.take_offset(time);
        case 'Z': return take_zone(in);
        default: week_specifier = piece.specifier; return number(week) && week <= 53;
    }
}

bool TimePattern::Reading::take_zone(TimeScanner& in) {
    const std::string_view name = in.take_token();
    // The database has zones called CET and EET, whose summer time an abbreviation in data does not mean.
    if (name.find('/') != name.npos) {
        zone = Zone::named(name);
        return zone.has_value();
    }
    TimeScanner offset(name);
    return offset.take_offset(time) && offset.done();
}

std::int64_t TimePattern::Reading::day_in_week() const {
    const int first_weekday = week_specifier == 'U' ? 0 : 1;
    const std::int64_t in_week_one = days_of({time.year, 1, week_specifier == 'V' ? 4 : 7});
    const std::int64_t start = in_week_one - weekday_of(in_week_one - first_weekday) + 7 * (week - 1);
    return weekday < 0 ? start : start + floor_mod(weekday - first_weekday, 7);
}

void TimePattern::Reading::take_recent_year() {
    const auto today = std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
    // In some zones it is tomorrow already.
    const Date latest = date_of(today.time_since_epoch().count() + 1);
    time.year = static_cast<int>(latest.year);
    if (std::pair(time.month, time.day) > std::pair(latest.month, latest.day)) --time.year;
    while (time.month == 2 && time.day == 29 && days_in_month(time.year, 2) != 29) --time.year;
}

bool TimePattern::Reading::settle() {
    if (afternoon && !time.set_half_of_day(*afternoon)) return false;
    if (wants_recent_year) take_recent_year();
    if (!has_day && (year_day >= 0 || week_specifier != 0)) {
        const Date date = date_of(year_day >= 0 ? days_of({time.year, 1, year_day}) : day_in_week());
        if (year_day >= 0 && date.year != time.year) return false;
        time.year = static_cast<int>(date.year);
        time.month = date.month;
        time.day = date.day;
    }
    return time.exists();
}

TimePattern::TimePattern(std::string_view pattern) { compile(pattern); }

void TimePattern::compile(std::string_view pattern) {
    for (std::size_t i = 0; i < pattern.size(); ++i) {
        if (pattern[i] != '%' || pattern.substr(i).starts_with("%%")) {
            pieces_.push_back({.literal = pattern[i]});
            if (pattern[i] == '%') ++i;
            continue;
        }
        const std::size_t begin = i;
        const bool padded = !pattern.substr(i).starts_with("%-");
        i += padded ? 1 : 2;
        const char specifier = i < pattern.size() ? pattern[i] : ' ';
        if (!expansion_of(specifier).empty()) {
            compile(expansion_of(specifier));
        } else if (width_of(specifier) != 0 || std::string_view("aAbBpzZ?").find(specifier) != pattern.npos) {
            pieces_.push_back({.specifier = specifier, .padded = padded, .width = width_of(specifier)});
        } else {
            throw Error(fmt::format("the time pattern '{}' has the unknown specifier {}; write %% for a percent sign",
                                    pattern, pattern.substr(begin, i + 1 - begin)));
        }
    }
}

bool TimePattern::read(std::string_view text, Reading& reading) const {
    TimeScanner in(trimmed(text));
    bool after_space = true;
    for (const Piece& piece : pieces_) {
        // Any run of spaces matches any other, and the outer ones are gone.
        const bool space = is_space(piece.literal);
        if (!(space && (after_space || in.done())) && !reading.take(in, piece)) return false;
        after_space = space;
    }
    return in.done() && reading.settle();
}

bool TimePattern::parse(std::string_view text, const Zone& zone, std::int64_t& micros) const {
    Reading reading;
    if (!read(text, reading)) return false;
    micros = reading.time.instant(reading.zone ? *reading.zone : zone);
    return true;
}

bool TimePattern::parse_date(std::string_view text, std::int64_t& days) const {
    Reading reading;
    if (!read(text, reading)) return false;
    days = reading.time.days();
    return true;
}

void TimePattern::print(std::int64_t micros, Array<char>& out) const {
    const std::int64_t days = floor_div(micros, micros_per_day);
    const std::int64_t in_day = floor_mod(micros, micros_per_day);
    const Date date = date_of(days);
    for (const Piece& piece : pieces_) {
        if (piece.specifier == 0) {
            out.push_back(piece.literal);
        } else if (piece.width == 0) {
            out.append(text_for(piece.specifier, days, date, in_day));
        } else {
            const std::int64_t number = number_for(piece.specifier, days, date, in_day);
            std::array<char, most_printed_chars> digits;
            char* const end = print_int(digits.data(), number);
            for (auto size = end - digits.data(); piece.padded && number >= 0 && size < piece.width; ++size) {
                out.push_back('0');
            }
            out.append({digits.data(), end});
        }
    }
}

}  // namespace keyline::row
