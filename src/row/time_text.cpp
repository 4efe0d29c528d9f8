#include "row/time_text.hpp"

#include "row/time_scanner.hpp"
#include "row/words.hpp"

#include <algorithm>
#include <array>

namespace keyline::row {
namespace {

constexpr std::size_t usual_size = std::string_view("2026-01-01T00:00:00").size();
constexpr int any_digits = 1000;

/// Reads the spelling that nearly all data has: whole seconds, then up to six decimals, then `Z`, `+00:00` or nothing.
[[gnu::always_inline]] inline bool read_usual(std::string_view text, WrittenTime& time) {
    time.has_offset = text.ends_with('Z') || text.ends_with("+00:00");
    if (time.has_offset) text.remove_suffix(text.back() == 'Z' ? 1 : 6);
    if (text.size() < usual_size || (text[10] != 'T' && text[10] != ' ')) return false;
    if (text.size() > usual_size) {
        const std::size_t decimals = text.size() - usual_size - 1;
        if (text[usual_size] != '.' || decimals == 0 || decimals > 6) return false;
        const words::Word last = words::load(&text.back() - 7) ^ words::repeated('0');
        const words::Word fraction = last >> (64 - 8 * decimals) << 16;
        if (!words::all_digits(fraction)) return false;
        time.micros = static_cast<int>(words::number_of(fraction));
    }
    const words::Word month = words::load(&text[0]) ^ words::load("0000-00-");
    const words::Word day = words::load(&text[2]) ^ words::load("00-00-00");
    const words::Word clock = words::load(&text[11]) ^ words::load("00:00:00");
    constexpr words::Word marks = 0x0000'ff00'00ff'0000U;
    if (((day | clock) & marks) != 0) return false;
    if (!words::all_digits(month) || !words::all_digits(day) || !words::all_digits(clock)) return false;
    const auto pair = [](words::Word digits, int at) {
        return static_cast<int>((digits * 10 + (digits >> 8)) >> (8 * at) & 0xffU);
    };
    time.year = pair(month, 0) * 100 + pair(month, 2);
    time.month = pair(day, 3);
    time.day = pair(day, 6);
    time.hour = pair(clock, 0);
    time.minute = pair(clock, 3);
    time.second = pair(clock, 6);
    return true;
}

bool read_date(TimeScanner& in, WrittenTime& time) {
    if (!in.take_number(4, 4, time.year)) return false;
    const char mark = in.peek();
    if (is_digit(mark)) return in.take_number(2, 2, time.month) && in.take_number(2, 2, time.day);
    return (mark == '-' || mark == '/' || mark == '.') && in.take(mark) && in.take_number(1, 2, time.month) &&
           in.take(mark) && in.take_number(1, 2, time.day);
}

/// What may follow the minutes or the seconds.
bool read_ending(TimeScanner& in, bool after_seconds, WrittenTime& time) {
    if (after_seconds && (in.take('.') || in.take(',')) && !in.take_fraction(any_digits, time.micros)) return false;
    in.take_spaces();
    const bool afternoon = in.take_word("pm");
    if ((afternoon || in.take_word("am")) && !time.set_half_of_day(afternoon)) return false;
    in.take_spaces();
    if (in.done()) return true;
    return in.take_offset(time) && in.done();
}

bool read_time(std::string_view text, WrittenTime& time) {
    TimeScanner in(trimmed(text));
    if (!read_date(in, time)) return false;
    if (in.done()) return true;
    if (!in.take('T') && !in.take('t') && !in.take_spaces()) return false;
    if (!in.take_number(1, 2, time.hour)) return false;
    const bool colons = in.take(':');
    if (!in.take_number(2, 2, time.minute)) return false;
    const bool has_seconds = colons ? in.take(':') : is_digit(in.peek());
    return (!has_seconds || in.take_number(2, 2, time.second)) && read_ending(in, has_seconds, time);
}

char* print_two(char* out, std::int64_t number) {
    static constexpr auto pairs = [] {
        std::array<std::array<char, 2>, 100> all{};
        for (int i = 0; i < 100; ++i) all[i] = {static_cast<char>('0' + i / 10), static_cast<char>('0' + i % 10)};
        return all;
    }();
    std::memcpy(out, pairs[number].data(), 2);
    return out + 2;
}

char* print_civil(char* out, Date date) {
    if (date.year < 0) *out++ = '-';
    const std::int64_t year = std::abs(date.year);
    out = print_two(year < 10'000 ? print_two(out, year / 100) : print_int(out, year / 100), year % 100);
    *out++ = '-';
    out = print_two(out, date.month);
    *out++ = '-';
    return print_two(out, date.day);
}

/// Hours, minutes, seconds and, unless they are all zero, six decimals.
char* print_clock(char* out, std::uint64_t micros) {
    const auto seconds = static_cast<std::int64_t>(micros / micros_per_second);
    out = seconds < 100 * 3600 ? print_two(out, seconds / 3600) : print_int(out, seconds / 3600);
    *out++ = ':';
    out = print_two(out, seconds / 60 % 60);
    *out++ = ':';
    out = print_two(out, seconds % 60);
    const auto fraction = static_cast<std::int64_t>(micros % micros_per_second);
    if (fraction == 0) return out;
    *out++ = '.';
    return print_two(print_two(print_two(out, fraction / 10'000), fraction / 100 % 100), fraction % 100);
}

char* print_short_clock(char* out, std::uint64_t micros) {
    out = print_clock(out, micros);
    while (micros % micros_per_second != 0 && out[-1] == '0') --out;
    return out;
}

}  // namespace

bool parse_timestamp(std::string_view text, const Zone& zone, std::int64_t& micros) {
    const auto settle = [&](const WrittenTime& time) __attribute__((always_inline)) {
        if (!time.exists()) return false;
        micros = time.instant(zone);
        return true;
    };
    if (WrittenTime usual; read_usual(text, usual)) return settle(usual);
    WrittenTime time;
    return read_time(text, time) && settle(time);
}

bool parse_date(std::string_view text, Loss loss, std::int64_t& days) {
    // Java and XML Schema may put an offset after a date.
    if (text.size() == std::string_view("2026-01-01Z").size() && text.back() == 'Z') text.remove_suffix(1);
    WrittenTime time;
    if (!read_time(text, time) || !time.exists() || (loss == Loss::refuse && time.micros_of_day() != 0)) return false;
    days = time.days();
    return true;
}

std::optional<int> epoch_decimals(std::string_view unit) {
    static constexpr std::array<std::string_view, 4> units{"s", "ms", "us", "ns"};
    const auto found = std::find(units.begin(), units.end(), unit);
    if (found == units.end()) return std::nullopt;
    return 3 * (found - units.begin());
}

bool parse_epoch(std::string_view text, int decimals, std::int64_t& micros) {
    // Rounding far below a microsecond absorbs the noise in a printed float. The rest is dropped, as in ISO text.
    Int128 nanos = 0;
    if (!parse_decimal(text, most_decimal_digits, 9 - decimals, Loss::round, nanos)) return false;
    const Int128 whole = nanos / 1000 - (nanos % 1000 < 0 ? 1 : 0);
    micros = static_cast<std::int64_t>(whole);
    return whole >= first_epoch_micros && whole <= last_epoch_micros;
}

char* print_date(char* out, std::int64_t days) {
    // The times of a stream mostly share their day.
    thread_local struct {
        std::int64_t days = 0;
        std::array<char, 32> text{"1970-01-01"};
        std::size_t size = 10;
    } last;
    if (days != last.days) {
        last.days = days;
        last.size = print_civil(last.text.data(), date_of(days)) - last.text.data();
    }
    std::memcpy(out, last.text.data(), last.text.size());
    return out + last.size;
}

char* print_timestamp(char* out, std::int64_t micros) {
    out = print_date(out, floor_div(micros, micros_per_day));
    *out++ = 'T';
    out = print_clock(out, floor_mod(micros, micros_per_day));
    if (micros % micros_per_second != 0 && micros % 1000 == 0) out -= 3;
    *out++ = 'Z';
    return out;
}

char* print_sql_timestamp(char* out, std::int64_t micros) {
    out = print_date(out, floor_div(micros, micros_per_day));
    *out++ = ' ';
    return print_short_clock(out, floor_mod(micros, micros_per_day));
}

char* print_interval(char* out, Interval value) {
    char* const first = out;
    const auto print_part = [&](int count, std::string_view unit) {
        if (count == 0) return;
        out = std::copy(unit.begin(), unit.end(), print_int(out, count));
        if (count != 1 && count != -1) *out++ = 's';
        *out++ = ' ';
    };
    print_part(value.months / 12, " year");
    print_part(value.months % 12, " month");
    print_part(value.days, " day");
    if (value.micros == 0 && out != first) return out - 1;
    if (value.micros < 0) *out++ = '-';
    const auto micros = static_cast<std::uint64_t>(value.micros);
    return print_short_clock(out, value.micros < 0 ? -micros : micros);
}

}  // namespace keyline::row
