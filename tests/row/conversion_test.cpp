#include "row/base64.hpp"
#include "row/json_cast.hpp"
#include "row/json_writer.hpp"
#include "row/time_pattern.hpp"
#include "row/time_text.hpp"
#include "row/type_text.hpp"
#include "row/words.hpp"

#include <absl/time/time.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <bit>
#include <cmath>

namespace keyline::row {
namespace {

using Examples = std::initializer_list<std::pair<std::string_view, std::string_view>>;
constexpr std::string_view refused = "refused";

template <class Print, class... Values>
std::string printed(Print print, Values... values) {
    char text[2 * most_printed_chars];
    return {text, print(text, values...)};
}

/// Runs a RapidCheck property from a fixed seed, unless `RC_PARAMS` gives another.
template <class Property>
bool holds(Property property) {
    setenv("RC_PARAMS", "seed=1 max_success=1000", 0);
    return rc::check(property);
}

std::int64_t between(std::int64_t first, std::int64_t last) {
    return *rc::gen::resize(100, rc::gen::inRange(first, last + 1));
}

absl::TimeZone abseil_zone(const std::string& name) {
    absl::TimeZone zone;
    EXPECT_TRUE(absl::LoadTimeZone(name, &zone));
    return zone;
}

TEST(Numbers, DecimalsAreExactOrRefusedOrRounded) {
    struct Case {
        std::string_view text;
        int precision;
        int scale;
        std::string_view exact;
        std::string_view rounded;
    };
    constexpr std::string_view nines = "99999999999999999999999999999999999999";
    for (const Case& c : std::initializer_list<Case>{
             {"12.5", 10, 2, "12.50", "12.50"},
             {" +.5 ", 3, 1, "0.5", "0.5"},
             {"-0.005", 4, 2, refused, "-0.01"},
             {"0.0049", 4, 2, refused, "0.00"},
             {"1.2500000000000000000000000000000000000000000", 3, 2, "1.25", "1.25"},
             {"125e-2", 3, 2, "1.25", "1.25"},
             {"1E3", 4, 0, "1000", "1000"},
             {"1e4", 4, 0, refused, refused},
             {"99.995", 4, 2, refused, refused},
             {"0e99999999999999999999", 1, 0, "0", "0"},
             {"5e-99999999999999999999", 1, 0, refused, "0"},
             {nines, 38, 0, nines, nines},
             {"999999999999999999999999999999999999999", 38, 0, refused, refused},
             {"-1e-38", 38, 38, "-0.00000000000000000000000000000000000001",
              "-0.00000000000000000000000000000000000001"},
         }) {
        for (const Loss loss : {Loss::refuse, Loss::round}) {
            Int128 value = 0;
            const bool fits = parse_decimal(c.text, c.precision, c.scale, loss, value);
            EXPECT_EQ(fits ? printed(print_decimal, value, c.scale) : refused,
                      loss == Loss::refuse ? c.exact : c.rounded)
                << c.text;
        }
    }
}

TEST(Numbers, IntsConvertOnlyWithoutLoss) {
    for (const auto& [text, expected] : Examples{{"12.0", "12"},
                                                 {"1e3", "1000"},
                                                 {"007", "7"},
                                                 {"-9223372036854775808", "-9223372036854775808"},
                                                 {"9223372036854775808", refused},
                                                 {"12.5", refused},
                                                 {"1,234", refused},
                                                 {"1 2", refused},
                                                 {"0x10", refused},
                                                 {"1e", refused},
                                                 {".", refused},
                                                 {"-", refused},
                                                 {"", refused}}) {
        std::int64_t value = 0;
        EXPECT_EQ(parse_int(text, Loss::refuse, value) ? printed(print_int, value) : refused, expected) << text;
    }
}

TEST(Numbers, FloatsAndBools) {
    for (const auto& [text, expected] : Examples{{"1", "1.0"},
                                                 {"+0.1 ", "0.1"},
                                                 {"-0", "-0.0"},
                                                 {"1e15", "1000000000000000.0"},
                                                 {"1e16", "1e+16"},
                                                 {"123456789012345678901234567890", "1.2345678901234568e+29"},
                                                 {"1e-999", "0.0"},
                                                 {"NaN", "nan"},
                                                 {"-Infinity", "-inf"},
                                                 {"1e999", refused},
                                                 {"+-1", refused},
                                                 {"1.5x", refused},
                                                 {"", refused}}) {
        double value = 0;
        EXPECT_EQ(parse_float(text, value) ? printed(print_float, value) : refused, expected) << text;
    }
    for (const auto& [text, expected] : Examples{{"TRUE", "true"}, {" n", "false"}, {"0", "false"}, {"2", refused}}) {
        bool value = false;
        EXPECT_EQ(parse_bool(text, value) ? printed(print_bool, value) : refused, expected) << text;
    }
}

TEST(Numbers, WhatIsPrintedReadsBack) {
    EXPECT_TRUE(holds([] {
        const auto bits = *rc::gen::resize(100, rc::gen::arbitrary<std::int64_t>());
        const auto number = std::bit_cast<double>(bits);
        RC_ASSERT(std::isnan(number) || std::strtod(printed(print_float, number).c_str(), nullptr) == number);

        const auto scale = static_cast<int>(between(0, 38));
        const Int128 wide = Int128{bits} * (*rc::gen::arbitrary<std::int64_t>());
        Int128 back = 0;
        RC_ASSERT(parse_decimal(printed(print_decimal, wide, scale), 38, scale, Loss::refuse, back));
        RC_ASSERT(static_cast<bool>(back == wide));
    }));
}

TEST(Numbers, DigitsByTheWordAgreeWithTheCLibrary) {
    EXPECT_TRUE(holds([] {
        auto text = *rc::gen::container<std::string>(between(1, 16), rc::gen::elementOf(std::string("0123456789")));
        const std::size_t size = text.size();
        const std::int64_t expected = std::stoll(text);
        text += "9x9x9x9x";
        std::int64_t value = 0;
        RC_ASSERT(words::parse_digits({text.data(), size}, value) && value == expected);
        const auto other = static_cast<char>(between(0, 255));
        text[between(0, static_cast<std::int64_t>(size) - 1)] = other;
        RC_ASSERT(words::parse_digits({text.data(), size}, value) == is_digit(other));
    }));
}

TEST(Times, EverydaySpellingsAreReadAndAmbiguousOnesAreNot) {
    for (const auto& [text, expected] : Examples{{"2024-02-29", "2024-02-29T00:00:00Z"},
                                                 {" 2024/2/9 7:05 ", "2024-02-09T07:05:00Z"},
                                                 {"2024-01-01 10:00:00.5 +0530", "2024-01-01T04:30:00.500Z"},
                                                 {"2024-01-01T10:00:00,123456789-01", "2024-01-01T11:00:00.123456Z"},
                                                 {"2024-01-01 12:30:00 AM UTC", "2024-01-01T00:30:00Z"},
                                                 {"20240101T101112Z", "2024-01-01T10:11:12Z"},
                                                 {"2024-12-31T24:00:00", "2025-01-01T00:00:00Z"},
                                                 {"2023-02-29T00:00:00", refused},
                                                 {"2024-01-01T24:00:01", refused},
                                                 {"2024-01-01T10:00:00 EST", refused},
                                                 {"2024-01-01T10:00:00.", refused},
                                                 {"2024-01-01 13:00 PM", refused},
                                                 {"2024-01/01", refused},
                                                 {"01/02/2024", refused},
                                                 {"24-01-02", refused},
                                                 {"1704067200", refused},
                                                 {"", refused}}) {
        std::int64_t micros = 0;
        EXPECT_EQ(parse_timestamp(text, {}, micros) ? printed(print_timestamp, micros) : refused, expected) << text;
    }
    std::int64_t days = 0;
    EXPECT_TRUE(parse_date("1970-01-03 00:00:00", Loss::refuse, days) && days == 2);
    EXPECT_FALSE(parse_date("1970-01-04 10:00", Loss::refuse, days));
    EXPECT_TRUE(parse_date("1970-01-04 10:00", Loss::round, days) && days == 3);
}

TEST(Times, EpochNumbers) {
    std::int64_t micros = 0;
    EXPECT_TRUE(parse_epoch("1.5", *epoch_decimals("s"), micros) && micros == 1'500'000);
    EXPECT_TRUE(parse_epoch("-1", *epoch_decimals("ns"), micros) && micros == -1);
    EXPECT_TRUE(parse_epoch("1.7e12", *epoch_decimals("ms"), micros) && micros == 1'700'000'000'000'000);
    EXPECT_FALSE(parse_epoch("1700000000000", *epoch_decimals("s"), micros));
}

TEST(Times, SqlSpellings) {
    EXPECT_EQ(printed(print_sql_timestamp, 10'500'000), "1970-01-01 00:00:10.5");
    EXPECT_EQ(printed(print_sql_timestamp, 10'000'000), "1970-01-01 00:00:10");
    EXPECT_EQ(printed(print_interval, Interval{14, 1, -3'600'000'000}), "1 year 2 months 1 day -01:00:00");
    EXPECT_EQ(printed(print_interval, Interval{}), "00:00:00");
    EXPECT_EQ(printed(print_timestamp, std::numeric_limits<std::int64_t>::min()), "-290308-12-21T19:59:05.224192Z");
}

TEST(Times, TheCalendarAndPatternsAgreeWithAbseil) {
    EXPECT_TRUE(holds([] {
        const std::int64_t days = between(-100'000'000, 100'000'000);
        const absl::CivilDay civil = absl::CivilDay(1970) + days;
        RC_ASSERT(date_of(days) == (Date{civil.year(), civil.month(), civil.day()}) && days_of(date_of(days)) == days);

        const std::int64_t micros =
            between(days_of({1001, 1, 1}) * micros_per_day, last_epoch_micros - 7 * micros_per_day);
        const absl::Time time = absl::FromUnixMicros(micros);
        absl::Time theirs;
        RC_ASSERT(absl::ParseTime(absl::RFC3339_full, printed(print_timestamp, micros), &theirs, nullptr) &&
                  theirs == time);
        std::int64_t ours = 0;
        const auto offset = absl::FixedTimeZone(static_cast<int>(between(0, 600) - 300) * 60);
        RC_ASSERT(parse_timestamp(absl::FormatTime(time, offset), {}, ours) && ours == micros);

        for (const char* const text : {"%d/%b/%Y:%H:%M:%S", "%A %B %d %Y %I%M%S %p", "%Y%j %T", "%G-W%V-%u %T",
                                       "%Y %U %w %T", "%Y %W %a %T %%"}) {
            const TimePattern pattern(text);
            Array<char> out;
            pattern.print(micros, out);
            const std::string written(out.begin(), out.end());
            RC_ASSERT(written == absl::FormatTime(text, time, absl::UTCTimeZone()));
            RC_ASSERT(pattern.parse(written, {}, ours) && ours == micros - floor_mod(micros, micros_per_second));
        }
    }));
}

TEST(Times, Patterns) {
    struct Case {
        std::string_view pattern;
        std::string_view text;
        std::string_view expected;
    };
    for (const Case& c : std::initializer_list<Case>{
             {"%d/%b/%Y:%H:%M:%S %z", "10/oct/2000:13:55:36 -0700", "2000-10-10T20:55:36Z"},
             {"%b %d %H:%M", "Mar  5 01:02", "1900-03-05T01:02:00Z"},
             {"%-d.%-m.%y %S.%f", "1.2.69 3.25", "1969-02-01T00:00:03.250Z"},
             {"%F %H %Z", "2024-07-01 12 Europe/Berlin", "2024-07-01T10:00:00Z"},
             {"%F %H %Z", "2024-07-01 12 CET", refused},
             {"%d/%m/%Y", "01/13/2024", refused},
             {"%d/%m/%Y", "01/02/24", refused},
             {"%d/%m/%Y", "01/02/2024 10:00", refused},
             {"%Y %j", "2023 366", refused},
         }) {
        std::int64_t micros = 0;
        const bool fits = TimePattern(c.pattern).parse(c.text, {}, micros);
        EXPECT_EQ(fits ? printed(print_timestamp, micros) : refused, c.expected) << c.text;
    }
    EXPECT_THROW(TimePattern("%Q"), Error);
    EXPECT_THROW(TimePattern("50%"), Error);
}

TEST(Zones, ALocalTimeThatComesTwiceIsTheLaterAndASkippedOneMovesForward) {
    for (const auto& [text, expected] : Examples{{"2025-10-26 02:30:00", "2025-10-26T01:30:00Z"},
                                                 {"2025-03-30 02:30:00", "2025-03-30T01:30:00Z"},
                                                 {"2025-07-01 12:00:00Z", "2025-07-01T12:00:00Z"}}) {
        std::int64_t micros = 0;
        ASSERT_TRUE(parse_timestamp(text, *Zone::named("Europe/Berlin"), micros));
        EXPECT_EQ(printed(print_timestamp, micros), expected);
    }
    for (const char* const name : {"Europe/Nowhere", "localtime", "/etc/localtime", ""})
        EXPECT_FALSE(Zone::named(name));
}

TEST(Zones, RunsOfTimesAgreeWithAbseil) {
    for (const std::string name : {"America/New_York", "Australia/Lord_Howe", "Pacific/Apia"}) {
        const Zone zone = *Zone::named(name);
        const absl::TimeZone theirs = abseil_zone(name);
        for (std::int64_t second = days_of({2011, 1, 1}) * 86'400; second < days_of({2012, 2, 1}) * 86'400;
             second += 1'800) {
            const std::int64_t local = zone.to_local(second * micros_per_second);
            ASSERT_EQ(local, (second + theirs.At(absl::FromUnixSeconds(second)).offset) * micros_per_second);
            ASSERT_EQ(zone.to_local(zone.to_instant(local)), local);
        }
    }
}

TEST(Types, AreReadFromTheirText) {
    for (const auto& [text, expected] : Examples{{"INT", "int"},
                                                 {"decimal( 10, 2 )", "decimal(10,2)"},
                                                 {"decimal(5)", "decimal(5,0)"},
                                                 {"timestamp(ms)", "timestamp(ms)"},
                                                 {"date('%d (%b) %Y')", "date('%d (%b) %Y')"}}) {
        EXPECT_EQ(spell_type(parse_type(text).value()), expected);
    }
    EXPECT_FALSE(parse_type("integer"));
    for (const char* const text :
         {"decimal", "decimal(10", "decimal(39,0)", "decimal(2,3)", "int(4)", "timestamp(min)", "date('%Q')"}) {
        EXPECT_THROW(parse_type(text), Error) << text;
    }
}

TEST(Base64, KnownText) {
    Array<char> out;
    write_base64("\xff\x06", out);
    EXPECT_EQ(std::string(out.begin(), out.end()), "/wY=");
    Arena arena;
    std::string_view bytes;
    for (const char* const text : {"/wY=", "_wY"}) EXPECT_TRUE(parse_base64(text, arena, bytes) && bytes == "\xff\x06");
    EXPECT_FALSE(parse_base64("a*b", arena, bytes));
}

TEST(JsonCast, ConvertsEachTextAlone) {
    struct Case {
        Type type;
        std::vector<std::string_view> texts;  // An empty one is null.
        std::string_view expected;
        std::size_t failures;
    };
    const Type integer(Kind::integer);
    for (const Case& c : std::initializer_list<Case>{
             {integer,
              {"1", "", " 2.5 ", "\"4\"", "null", "[5", "6]", "7,8", "9"},
              "1 null 3 4 null null null null 9 ",
              3},
             {Type(Kind::json),
              {"{ \"a\" : [ 1 ] }", "null", "", " ", "\"\\n\""},
              R"({"a":[1]} null null null "\n" )",
              1},
             {Type::list(Type::record({{"a", integer}})),
              {R"([{"A":1},null,{}])", "{}"},
              R"([{"a":1},null,{"a":null}] null )",
              1},
         }) {
        Vector texts(Type(Kind::string), c.texts.size());
        for (std::size_t row = 0; row < c.texts.size(); ++row) {
            texts.values<std::string_view>()[row] = c.texts[row];
            if (c.texts[row].empty()) texts.set_null(row);
        }
        Failures failures;
        const VectorPtr values = from_json(texts, c.type, Loss::round, failures);
        Array<char> out;
        for (std::size_t row = 0; row < values->size(); ++row) {
            JsonWriter(*values).write(row, out);
            out.push_back(' ');
        }
        EXPECT_EQ(std::string(out.begin(), out.end()), c.expected);
        EXPECT_EQ(failures.size(), c.failures);
    }
}

}  // namespace
}  // namespace keyline::row
