#include "expr/values/interval.hpp"
#include "fuzz/target.hpp"
#include "job/yaml/quantities.hpp"
#include "row/column_builder.hpp"
#include "row/spellings.hpp"
#include "row/type_text.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>

// An input is a time's pattern, a line feed, and a text that is read as every kind of scalar.
namespace keyline::fuzz {
namespace {

using row::Loss;

template <class Print, class... Values>
std::string printed_by(Print print, Values... values) {
    std::string text(2 * row::most_printed_chars, '\0');
    text.resize(print(text.data(), values...) - text.data());
    return text;
}

const row::Zone& changing_zone() {
    static const row::Zone zone = *row::Zone::named("Europe/Berlin");
    return zone;
}

/// An offset can move a time out of the years that text has four digits for.
bool has_plain_year(std::int64_t micros) {
    return micros >= row::first_epoch_micros && micros <= row::last_epoch_micros;
}

void check_timestamp(std::int64_t micros) {
    if (!has_plain_year(micros)) return;
    for (const std::string& text : {row::timestamp_text(micros), printed_by(row::print_sql_timestamp, micros)}) {
        std::int64_t again = 0;
        require(row::parse_timestamp(text, {}, again) && again == micros, text + " reads back");
    }
}

void check_date(std::int64_t days) {
    if (!has_plain_year(days * row::micros_per_day)) return;
    const std::string text = printed_by(row::print_date, days);
    std::int64_t again = 0;
    require(row::parse_date(text, Loss::refuse, again) && again == days, text + " reads back");
}

void read_times(std::string_view pattern_text, std::string_view text) {
    std::optional<row::TimePattern> pattern;
    refusal_of([&] { pattern.emplace(pattern_text); });
    const auto use = [&](std::int64_t micros) {
        check_timestamp(micros);
        Array<char> out;
        if (pattern) pattern->print(micros, out);
        if (pattern) pattern->parse(ExactText(stored::view(out)), changing_zone(), micros);
    };
    std::int64_t time = 0;
    if (row::parse_timestamp(text, changing_zone(), time)) use(time);
    if (pattern && pattern->parse(text, changing_zone(), time)) use(time);
    for (const int decimals : {0, 3, 6, 9}) {
        if (row::parse_epoch(text, decimals, time)) use(time);
    }
    if (row::parse_date(text, Loss::round, time)) check_date(time);
    if (pattern && pattern->parse_date(text, time)) check_date(time);
    if (const std::optional<row::Interval> interval = expr::parse_interval(text)) {
        const std::string shown = printed_by(row::print_interval, *interval);
        const std::optional<row::Interval> again = expr::parse_interval(shown);
        require(again && expr::length_of(*again) == expr::length_of(*interval), shown + " reads back");
    }
    job::parse_duration(text);
    row::time_types_for(text);
}

void read_numbers(std::string_view text) {
    std::int64_t plain = 0;
    std::int64_t whole = 0;
    const bool is_whole = row::parse_int(text, Loss::refuse, whole);
    if (const auto [end, failure] = std::from_chars(text.begin(), text.end(), plain);
        failure == std::errc() && end == text.end()) {
        require(is_whole && whole == plain, "an int is what the standard library reads");
    }
    double number = 0;
    if (row::parse_float(text, number) && !std::isnan(number)) {
        require(number == std::strtod(std::string(text).c_str(), nullptr), "a float is what the C library reads");
        require(!is_whole || number == static_cast<double>(whole), "an int is the same as a float");
        double again = 0;
        require(row::parse_float(printed_by(row::print_float, number), again) &&
                    std::bit_cast<std::uint64_t>(again) == std::bit_cast<std::uint64_t>(number),
                "a float reads back");
    }
    row::parse_int(text, Loss::round, whole);
    for (const auto& [precision, scale] : {std::pair{38, 0}, {38, 38}, {18, 4}, {1, 0}}) {
        row::Int128 rounded = 0;
        row::Int128 exact = 0;
        const bool is_exact = row::parse_decimal(text, precision, scale, Loss::refuse, exact);
        const bool fits = row::parse_decimal(text, precision, scale, Loss::round, rounded);
        require(!is_exact || (fits && exact == rounded), "rounding leaves an exact decimal alone");
        if (!fits) continue;
        const std::string shown = printed_by(row::print_decimal, rounded, scale);
        require(row::parse_decimal(shown, precision, scale, Loss::refuse, exact) && exact == rounded,
                shown + " reads back");
        require(!is_exact || std::strtod(shown.c_str(), nullptr) == number, "a decimal is the same as a float");
    }
    job::parse_size(text);
    row::help_for_dressed_number(text);
}

void run_times(std::string_view input) {
    const ExactText pattern(take_until(input, "\n"));
    read_times(pattern, ExactText(input));
    read_numbers(ExactText(input));
    refusal_of([&] {
        const std::optional<row::Type> type = row::parse_type(pattern);
        if (!type) return;
        row::ColumnBuilder column(*type, changing_zone(), Loss::refuse);
        column.start(1);
        if (!column.parse(0, ExactText(input))) column.misfit("field", ExactText(input), true);
    });
}

Seeds time_seeds() {
    return {
        "%Y-%m-%dT%H:%M:%S.%f%z\n2026-03-01T10:04:11.500000+01:00",
        "%d/%b/%Y:%T %Z\n10/Oct/2026:13:55:36 Europe/Berlin",
        "%A %-d %B %y %I:%M %p\nMonday 2 March 26 03:04 PM",
        "%G %V %u %j %U %W %w %a %e %g %n %%\n2026/3/1 10:04:11 PM UTC",
        "%c\n2025-10-26 02:30:00",
        "%F\n20260301T100411Z",
        "timestamp(ms)\n1700000000000.5",
        "date('%d.%m.%Y')\n31.01.2026",
        "decimal(10,2)\n-1.2345e2",
        "int\n9223372036854775807",
        "float\n($1,234.50)",
        "float\n-infinity",
        "bytes\nAAEC_w==",
        "bool\n yes ",
        "\n1 year 2 mons 3.5 days 04:05:06.5 ago",
        "\n250ms",
        "\n64MiB",
    };
}

}  // namespace

const Target time_target{"times", run_times, time_seeds};

}  // namespace keyline::fuzz
