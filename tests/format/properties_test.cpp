#include "format/reading.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <simdjson.h>

#include <algorithm>

namespace keyline::format::test {
namespace {

/// Runs a RapidCheck property from a fixed seed, unless `RC_PARAMS` gives another.
template <class Property>
bool holds(Property property) {
    setenv("RC_PARAMS", "seed=1 max_success=300", 0);
    return rc::check(property);
}

std::size_t below(std::size_t bound) { return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bound)); }

std::string one_of(std::initializer_list<std::string_view> choices) {
    return std::string(choices.begin()[below(choices.size())]);
}

std::string soup(std::size_t most, std::initializer_list<std::string_view> pieces) {
    std::string text;
    for (std::size_t count = below(most + 1); count > 0; --count) text += one_of(pieces);
    return text;
}

const Schema& every_type() {
    static const row::Type type = record_of(
        "id: int; s: string; f: float; d: decimal(38,3); b: bool; y: bytes; t: timestamp; l: [{k: string}]; j: json");
    static const Schema schema{type, type};
    return schema;
}

/// A line as the JSON writer spells it.
std::string random_record() {
    const auto text = [] {
        return '"' + soup(12, {"a", "NA", " ", ",", ";", "é", "\\\"", "\\\\", "\\n", "\\r", "{", "]"}) + '"';
    };
    std::string line = R"({"id":)" + std::to_string(*rc::gen::arbitrary<std::int64_t>());
    const auto add = [&](const std::string& name, const std::string& value) {
        line += ",\"" + name + "\":" + (below(5) == 0 ? "null" : value);
    };
    add("s", text());
    add("f", one_of({"0.1", "-1e+300", "3.0", "\"NaN\""}));
    add("d", one_of({"0.001", "-12345678901234567890123456789012345.678"}));
    add("b", one_of({"true", "false"}));
    add("y", one_of({R"("")", R"("NULL")", R"("/wY=")"}));
    add("t", one_of({R"("1969-12-31T23:59:59.999999Z")", R"("2026-01-01T00:00:10Z")"}));
    add("l", one_of({"[]", R"([null,{"k":)" + text() + "}]"}));
    add("j", one_of({"1e999", text(), R"({"a":[)" + text() + ",{}]}"}));
    return line + "}";
}

TEST(Formats, WhatIsWrittenReadsBack) {
    EXPECT_TRUE(holds([] {
        std::string lines;
        for (std::size_t count = 1 + below(6); count > 0; --count) lines += random_record() + "\n";
        const auto json = make_reader({}, every_type());
        RC_ASSERT(transcript(*json, lines, 1 + below(200)) == lines);

        Options csv{.type = "csv", .separator = one_of({",", ";", "\t", ":"}).front(), .header = below(2) == 0};
        if (below(2) == 0) csv.nulls = {{"NA"}};
        if (below(2) == 0) csv.decimal_mark = ',';
        RC_ASSERT(transcript(*make_reader(csv, every_type()), written(csv, *rows_of(*json, lines)), 1 + below(200)) ==
                  lines);
    }));
}

TEST(Formats, AnyBytesGiveTheSameWhereverBlocksAreCut) {
    EXPECT_TRUE(holds([] {
        const row::Type type = record_of("a: string; b: [string]");
        const std::string json =
            soup(30, {R"({"a":"x"})", "{", "}", "[", "]", ",", "\n", "\n", " ", "\"", "\\", R"("b":)"});
        const std::string csv =
            soup(3, {"t", "\n", "\""}) + "a,b\n" + soup(40, {"x", "[]", ",", "\"", "\n", "\r", " ", "\xff"});
        for (const auto& [format, input] : {std::pair{"json", json}, {"csv", csv}}) {
            const auto reader = make_reader({format}, {type, type});
            const std::string whole = transcript(*reader, input, input.size() + 1);
            RC_ASSERT(transcript(*reader, input, 1) == whole);
            RC_ASSERT(transcript(*reader, input, 2 + below(20)) == whole);
        }
    }));
}

TEST(Json, ADamagedLineIsMalformedExactlyWhenAStrictParserSaysSo) {
    EXPECT_TRUE(holds([] {
        const std::string good = R"({"id":1})";
        const auto reader =
            make_reader({}, below(2) == 0 ? every_type() : Schema{record_of("id: int"), record_of("id: int")});
        const std::string neighbour = transcript(*reader, good, 99);
        const std::string record = random_record();
        simdjson::dom::parser strict;
        for (int attempt = 0; attempt < 10; ++attempt) {
            std::string line = record;
            line.replace(below(line.size()), below(3),
                         soup(2, {"{", "}", "[", "]", ",", ":", "\"", "\\", " ", "0", "e", "-"}));
            const simdjson::error_code verdict = strict.parse(line).error();
            if (verdict == simdjson::NUMBER_ERROR) continue;  // It also refuses numbers for their size.
            const std::string lines = transcript(*reader, fmt::format("{0}\n{1}\n{0}", good, line), 9999);
            RC_ASSERT(lines.starts_with(neighbour) && lines.ends_with(neighbour));
            RC_ASSERT(std::count(lines.begin(), lines.end(), '\n') == 3);
            RC_ASSERT((lines.find("not valid JSON") != lines.npos) == (verdict != simdjson::SUCCESS));
        }
    }));
}

TEST(Json, FloatsAgreeWithTheCLibrary) {
    EXPECT_TRUE(holds([] {
        const row::Type type = record_of("f: float");
        const auto digits = [](std::size_t most) { return soup(most, {"0", "0", "1", "4", "5", "7", "9"}); };
        const std::string number = one_of({"", "-"}) + (below(2) == 0 ? "0" : fmt::format("3{}", digits(20))) +
                                   (below(4) == 0 ? "" : fmt::format(".{}1", digits(25))) +
                                   one_of({"", "", "e-320", "E+22", "e5"});
        const auto rows = rows_of(*make_reader({}, {type, type}), R"({"f":)" + number + "}");
        RC_ASSERT(rows->size() == 1U && rows->child(0).values<double>()[0] == std::strtod(number.c_str(), nullptr));
    }));
}

TEST(Json, ManyRecordsWithEverChangingKeysKeepTheirValues) {
    const row::Type type = record_of("a: int; l: [int]");
    std::string input;
    std::string expected;
    for (int i = 0; i < 6000; ++i) {
        const std::string number = std::to_string(i);
        const std::string fields =
            std::string(R"("a":)").append(number).append(R"(,"l":[1,2,)").append(number) + "]}\n";
        input.append("{\"k").append(number).append("\":0,").append(fields);
        expected += "{" + fields;
    }
    EXPECT_EQ(transcript(*make_reader({}, {type, type}), input, 100'000), expected);
}

}  // namespace
}  // namespace keyline::format::test
