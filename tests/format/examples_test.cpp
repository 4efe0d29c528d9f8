#include "format/reading.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <gtest/gtest.h>

namespace keyline::format::test {
namespace {

using namespace std::string_literals;

/// An input, and the lines of its transcript. In those, `*` stands for any text within the line.
struct Case {
    std::string_view schema;
    std::string input;
    std::vector<std::string> expected;
    Options options = {};
};

std::shared_ptr<const Reader> reader_for(const Options& options, std::string_view schema) {
    return make_reader(options, {record_of(schema), record_of(schema)});
}

bool matches(const std::string& transcript, const std::vector<std::string>& expected) {
    std::string pattern;
    for (const std::string& line : expected) {
        for (const char c : line + '\n') pattern += c == '*' ? "*" : "\\"s + c;
    }
    return std::count(pattern.begin(), pattern.end(), '\n') == std::count(transcript.begin(), transcript.end(), '\n') &&
           fnmatch(pattern.c_str(), transcript.c_str(), 0) == 0;
}

void expect_at_every_block_size(const std::string& format, std::vector<Case> cases) {
    for (Case& c : cases) {
        c.options.type = format;
        const auto reader = reader_for(c.options, c.schema);
        const std::string whole = transcript(*reader, c.input, c.input.size() + 1);
        EXPECT_TRUE(matches(whole, c.expected)) << c.input << "\ngave\n" << whole;
        for (std::size_t block = 1; block <= c.input.size(); block += 1 + block / 32) {
            ASSERT_EQ(transcript(*reader, c.input, block), whole) << "in blocks of " << block;
        }
    }
}

const std::string a1 = R"({"a":1})";
const std::string a2 = R"({"a":2})";
const std::string a3 = R"({"a":3})";

TEST(Json, ShapesOfFile) {
    expect_at_every_block_size(
        "json", {
                    {"a: int", "", {}},
                    {"a: int", "\xef\xbb\xbf{\"a\":1}\r\n\r\n  \n {\"a\": 2 } \r\n{\"a\":3}", {a1, a2, a3}},
                    {"a: int", R"([{"a":1,"s":"]}\"\\"},{"a":2,"l":[{}]}])", {a1, a2}},
                    {"a: int", "\n[\n  {\n    \"a\": 1\n  },\n  7,\n  {\"a\": 2}\n]\n", {a1, "bad <7>*", a2}},
                    {"a: int", "[ ]", {}},
                    {"a: int", "{\n  \"a\": 1,\n  \"l\": [\n{}\n]\n}\n{\"a\":\n2}", {a1, a2}},
                    {"a: int", "{\"l\":[{},\n{\"a\":2},\n{}],\"a\":1}", {a1}},
                    {"a: int", "{\"a\":1,\"l\":[\n{\"a\":2}\n]}\n" + a3, {a1, a3}},
                    {"a: int", "{\"l\":[{},\n" + a2 + "\n" + a3, {"bad *ends too early*", a2, a3}},
                    {"a: int", a1 + a2 + " " + a3, {a1, a2, a3}},
                    {"a: int", "[{\"a\":1},\n{\"a\":\"x,\n{\"a\":3}]", {a1, "bad <{\"a\":\"x,>*never closed*", a3}},
                    {"a: int", R"([{"a":1},{"a":2)", {a1, "bad <{\"a\":2>*ends too early*"}},
                    {"a: int", R"([{"a":1},)", {"error: *array is never closed*"}},
                    {"a: int", "\xff\xfe{\0"s, {"error: *`encoding: utf-16`*"}},
                });
}

TEST(Json, AMalformedLineIsOneBadRecordWhereverItIs) {
    std::vector<Case> cases;
    for (const std::string line : {R"({"a":1)",
                                   R"({"a":)",
                                   R"({"a":1,)",
                                   R"({"a":"x)",
                                   R"({"a":1,"l":[)",
                                   R"({)",
                                   R"(})",
                                   R"("a":1})",
                                   R"({"a":1}})",
                                   R"({"a":1},)",
                                   R"({"a":1}x)",
                                   R"({"a":01})",
                                   R"({"a":1.})",
                                   R"({"a":+1})",
                                   R"({"a":1 2})",
                                   R"({"a":1,})",
                                   R"({a:1})",
                                   R"({"a" 1})",
                                   R"({"a":"1":2})",
                                   R"({"a":1,"u":tru})",
                                   R"({"a":1,"u":NaN})",
                                   R"({"a":1,"u":1e})",
                                   R"({"a":1,"u":"\x"})",
                                   R"({"a":1,"u":{"\x":1}})",
                                   R"({"a":1,"\x":1})",
                                   R"({"a":1,"u":[1,]})",
                                   R"({"a":1,"u":[1}})",
                                   R"({"a":1,"u":{"k"}})",
                                   "{\"a\":1,\"u\":\"\xe9\"}",
                                   "{\"a\":1,\"u\":\"\t\"}",
                                   "[INFO] starting",
                                   "[1,2]",
                                   "null",
                                   "7",
                                   "]",
                                   ","}) {
        const std::string bad = "bad <" + line + "> *";
        cases.push_back({"a: int", fmt::format("{}\n{}\n{}", line, a2, a3), {bad, a2, a3}});
        cases.push_back({"a: int", fmt::format("{0}\n{1}\n{2}\n{1}", a1, line, a3), {a1, bad, a3, bad}});
    }
    cases.push_back({"a: int", a1 + "\n" + a2 + a3, {a1, "bad <" + a2 + a3 + "> <{> *"}});
    cases.push_back({"a: int", a1 + "\n" + a2 + "," + a3, {a1, "bad *"}});
    cases.push_back({"a: int", a1 + "\n{\"a\":2\n\"b\":2}\n" + a3, {a1, "bad <{\"a\":2> *", "bad <\"b\":2}> *", a3}});
    expect_at_every_block_size("json", cases);
}

TEST(Json, Values) {
    const auto nested = [](std::size_t depth) {
        return R"({"u":)" + std::string(depth, '[') + std::string(depth, ']') + "}";
    };
    const std::string long_name(70, 'n');
    const std::string long_schema = long_name + "1: int; " + long_name + "2: int";
    expect_at_every_block_size(
        "json",
        {
            {"a: int",
             "{\"a\":12.0}\n{\"a\":\"12\"}\n{\"a\":12.5}\n{\"a\":[1, 2]}\n{\"a\":-0,\"u\":1e999}",
             {R"({"a":12})", R"({"a":12})", R"(bad <{"a":12.5}> <12.5> field "a" is int, but holds 12.5 | *float*)",
              "bad * <[1, 2]> *", R"({"a":0})"}},
            {"d: decimal(38,2); f: float; s: string; b: bool; y: bytes",
             R"({"d":123456789012345678901234567890123456.78,"f":100000000000000000000000,"s":1.50,"b":true,"y":"/wY="})",
             {R"({"d":123456789012345678901234567890123456.78,"f":1e+23,"s":"1.50","b":true,"y":"/wY="})"}},
            {"s: string; f: float",
             R"({"\u0073":"\u00e9\ud83d\ude00\n\u0001\"\/","f":"-inf"})",
             {R"({"s":"é😀\n\u0001\"/","f":"-Infinity"})"}},
            {"ts: timestamp(s)",
             "{\"ts\":1}\n{\"ts\":null}\n{\"ts\":\"soon\"}\n{}\n{\"ts\":1700000000000}",
             {R"({"ts":"1970-01-01T00:00:01Z"})", R"({"ts":null})",
              R"(bad *field "ts" is timestamp(s), but holds "soon"*)", R"({"ts":null})", "bad *check the unit"}},
            {"t: timestamp",
             "{\"t\":1700000000}\n{\"t\":\"01/02/2024\"}",
             {"bad *give the unit*", "bad *give its pattern*"}},
            {"r: {x: int; l: [{y: date}]}; j: json",
             R"({"j": { "k" : [1, "a b"] } ,"r":{"l":[{"y":"2024-01-02"},null,{}]}})"
             "\n"
             R"({"r":null,"j":"\n"})"
             "\n"
             R"({"r":{"l":[{"y":7}]}})",
             {R"({"r":{"x":null,"l":[{"y":"2024-01-02"},null,{"y":null}]},"j":{"k":[1,"a b"]}})",
              R"({"r":null,"j":"\n"})", R"(bad *field "r.l[].y" is date*)"}},
            {"a: int",
             "{\" A \":1}\n{\"A\":\"x\",\"a\":2}\n{\"a\":3,\"A\":4}\n{\"a\":0,\"a\":1}\n{\"A\":\"x\"}",
             {a1, a2, a3, a1, "bad *"}},
            {"größe: int", R"({"GRÖSSE":1})", {R"({"größe":1})"}},
            {long_schema, "{\"" + long_name + "2\":2,\"" + long_name + "1\":1}", {"{*1\":1,*2\":2}"}},
            {"a: int", nested(255) + "\n" + nested(256), {R"({"a":null})", "bad *nested more than 256*"}},
        });
}

TEST(Json, AFloatFieldTakesOnlyJsonNumbers) {
    const auto reader = reader_for({}, "f: float");
    for (const std::string& number :
         {"1."s, ".5"s, "01.5"s, "+1"s, "1e"s, "1.5x"s, "1.5\0"s, "1.5\"\""s, "-"s, "1e999"s}) {
        EXPECT_TRUE(transcript(*reader, R"({"f":)" + number + "}", 99).starts_with("bad")) << number;
    }
    EXPECT_EQ(transcript(*reader, R"({"f":0.1000000000000000055511151231257827021181583404541015625})", 99),
              "{\"f\":0.1}\n");
}

TEST(Csv, HeadersAndSeparators) {
    const std::string row = R"({"a":1,"b":"x"})";
    const std::string_view ab = "a: int; b: string";
    expect_at_every_block_size(
        "csv",
        {
            {ab, "\n\n", {}},
            {ab, "a,b", {}},
            {ab, "\xef\xbb\xbf\"a\",\"b\"\r\n1,\"x,\r\n\"\"y\"\"\"\r\n1,x", {R"({"a":1,"b":"x,\r\n\"y\""})", row}},
            {ab, "a;b\r1;x\r;\r \r1;x\r", {row, row}},
            {ab, "Report, 3\" wide\n\n\"a title\",\n B \tother\tA\nx\t?\t 1 \n", {row}},
            {ab, "sep=:\na:b\n1:x\n", {row}},
            {ab, "a|b|\n1|x\n1|x|\n", {row, row}},
            {ab, "A,a,b\n7,1,x\n", {row}},
            {ab, "\"two\nlines\", a, \"b\"\n,1, \"x\" \n", {row}},
            {ab, "\n1;x\n1;x;\n", {row, "bad *3 cells, but the schema has 2*"}, {.header = false}},
            {ab, "a b\n1 x\n", {row}, {.separator = ' '}},
            {ab, "a,a,b\n1,2,x\n", {"error: *two columns named \"a\"*"}},
            {"a: int; price: int", "a,prize\n1,2\n", {"error: *no column \"price\" (did you mean \"prize\"?)*"}},
            {ab, "1,x\n2,y\n", {"error: *`header: false`*"}},
            {ab, "a\0,\0b\0\n\0"s, {"error: *utf-16le*"}},
            {"größe: int",
             "gr\xf6\xdf"
             "e\n1\n",
             {"error: *`encoding*"}},
        });
}

TEST(Csv, CellsAreQuotedAndPaddedAsTheirNamesAre) {
    const std::string_view ab = "a: string; b: string";
    expect_at_every_block_size(
        "csv", {
                   {ab, "\"a\",\"b\"\n\"x\",\"\"\n\"\",\"\"\n\"", {R"({"a":"x","b":null})", "bad *never closed*"}},
                   {ab,
                    "a, b\nx , y\nx, \nx, \" y\"\n",
                    {R"({"a":"x ","b":"y"})", R"({"a":"x","b":null})", R"({"a":"x","b":" y"})"}},
               });
}

TEST(Csv, RowsAndCells) {
    const std::string_view ab = "a: int; b: string";
    expect_at_every_block_size(
        "csv",
        {
            {ab,
             "a,b\n1,5\" nail\n2,\"\"\nNA,NA\n\\N,\n",
             {R"({"a":1,"b":"5\" nail"})", R"({"a":2,"b":""})", R"({"a":null,"b":"NA"})", R"({"a":null,"b":null})"}},
            {ab,
             "a,b\n-1,-1\n1,\"-1\"\nNA,x\n",
             {R"({"a":null,"b":null})", R"({"a":1,"b":"-1"})", "bad *`nulls`"},
             {.nulls = {{"-1"}}}},
            {ab,
             "a,b\n1\n1,x,y\n1,\"x\"y\n2,\xe9\n3,\"x\n",
             {"bad <1> *1 cell, but the header has 2*", "bad <1,x,y> *3 cells*", "bad *after its closing quote*",
              "bad *not valid UTF-8*`encoding*", "bad <3,\"x\n> <\"> a quote is never closed*"}},
            {"p: decimal(10,2)",
             "p,q\n12.5x,\xe9\n\"1,234\",\n1e1,\n",
             {R"(bad * <12.5x> field "p" is decimal(10,2), but holds "12.5x"*)", "bad *`decimal_mark: \",\"`*",
              R"({"p":10.00})"}},
            {"p: float", "p\n1,5\n1.234\n", {R"({"p":1.5})", "bad *thousands*"}, {.decimal_mark = ','}},
            {"l: [int]; j: json",
             "l,j\n\"[1, 2]\",\"{\"\"k\"\": 1}\"\n,NULL\n[x],1\n",
             {R"({"l":[1,2],"j":{"k":1}})", R"({"l":null,"j":null})", R"(bad * <[x]> field "l": not valid JSON*)"}},
        });
}

TEST(Lines, TextAndRegex) {
    expect_at_every_block_size("text", {
                                           {"line: string",
                                            "\xef\xbb\xbf"
                                            "a \r\n\n\xff\nNA",
                                            {R"({"line":"a "})", R"({"line":""})", "bad *UTF-8*", R"({"line":"NA"})"}},
                                       });
    expect_at_every_block_size(
        "regex", {
                     {"at: timestamp('%d/%b/%Y %z'); size: int; note: string",
                      "[02/Jan/2024 +0100] 5 hi\n\n[02/Jan/2024 +0000] -\nnoise\n",
                      {R"({"at":"2024-01-01T23:00:00Z","size":5,"note":"hi"})",
                       R"({"at":"2024-01-02T00:00:00Z","size":null,"note":null})", "bad <noise> *does not match*"},
                      {.nulls = {{"-"}}, .pattern = R"(^\[(?<at>[^\]]+)\] (?P<size>\S+)( (?<note>.*))?)"}},
                 });
}

TEST(Readers, CheckFieldsThatTheyDoNotCarry) {
    const Schema schema{record_of("s: string; a: int; b: int; never: int"), record_of("a: int")};
    const auto json = make_reader({}, schema);
    EXPECT_TRUE(matches(transcript(*json, "{\"a\":1,\"b\":2}\n{\"a\":1,\"b\":\"x\"}", 99), {a1, "bad *"}));
    EXPECT_TRUE(matches(transcript(*make_reader({"csv"}, schema), "s,a,b,never\nx,1,2,\nx,1,x,", 99), {a1, "bad *"}));

    const auto decoder = json->decoder();
    const std::string chunk = R"({"A":1,"b":null})" + std::string(padding, ' ');
    decoder->decode({chunk.data(), chunk.size() - padding}, nullptr, nullptr);
    EXPECT_EQ(decoder->fields_seen(), (std::vector{false, true, true, false}));
}

TEST(Readers, FrameACompleteLineAtOnce) {
    for (const auto& [format, input] : {std::pair{"json", a1 + "\n"}, {"json", "oops\n"}, {"csv", "a\n1\n"}}) {
        const std::string bytes = input + std::string(padding, ' ');
        EXPECT_EQ(reader_for({format}, "a: int")->framer()->cut({bytes.data(), input.size()}, false).end, input.size());
    }
}

// A framer that searched its whole carry on each call would read over 100 GB here.
TEST(Readers, FrameAHugeRecordThatArrivesInSmallBlocks) {
    for (const auto& [format, start] :
         {std::pair{"json", a1 + "\n{\"a\":\""}, {"json", "[{\"a\":\""}, {"csv", "a\n\""}}) {
        const std::string record = std::string(8 << 20, 'x') + (start.starts_with('a') ? "\"\n" : "\"}\n");
        const std::string bytes = start + record + std::string(padding, ' ');
        const std::size_t size = bytes.size() - padding;
        const auto framer = reader_for({format}, "a: string")->framer();
        std::size_t begin = 0;
        for (std::size_t end = start.size(); end < size - 3; end += 256) {
            begin += framer->cut({&bytes[begin], end - begin}, false).end;
        }
        EXPECT_LT(begin, start.size());
        EXPECT_EQ(framer->cut({&bytes[begin], size - begin}, false).end, size - begin);
    }
}

TEST(Writers, ARowOfNullsIsNotLostInCsv) {
    const std::string nulls = "{\"s\":null,\"a\":null}\n";
    const std::string text = written({"csv"}, *rows_of(*reader_for({}, "s: string; a: int"), nulls));
    EXPECT_EQ(text, "s,a\n,\"\"\n");
    EXPECT_EQ(transcript(*reader_for({"csv"}, "s: string; a: int"), text, 99), nulls);
    EXPECT_EQ(written({"csv"}, *rows_of(*reader_for({}, "s: string"), "{}")), "s\n\"\"\n");
}

TEST(Writers, QuoteWhatNeedsIt) {
    const auto rows = rows_of(*reader_for({}, "s: string; f,: float; l: [string]"),
                              R"([{"s":"","f,":1.5,"l":["a"]},{"s":"a\n\"b\""},{"s":"NA","f,":"NaN"}])");
    EXPECT_EQ(written({"csv"}, *rows), "s,\"f,\",l\n\"\",1.5,\"[\"\"a\"\"]\"\n\"a\n\"\"b\"\"\",,\nNA,nan,\n");
    EXPECT_EQ(written({"csv", ';', false, {{"NA"}}, ','}, *rows),
              "\"\";1,5;\"[\"\"a\"\"]\"\n\"a\n\"\"b\"\"\";NA;NA\n\"NA\";nan;NA\n");
    EXPECT_EQ(written({}, rows->child(1)), "1.5\nnull\n\"NaN\"\n");
    EXPECT_TRUE(matches(written({"text"}, rows->child(0)), {"", "failure: *line break*", "NA"}));
    EXPECT_TRUE(matches(written({"text"}, rows->child(1)), {"1.5", "failure: *null*", "nan"}));
}

TEST(Formats, FollowTheExtensionAndRefuseWhatDoesNotSuit) {
    EXPECT_EQ(options_for_path("a.CSV.gz").type, "csv");
    EXPECT_EQ(options_for_path("a.tsv").separator, '\t');
    EXPECT_EQ(options_for_path("a.csv/log").type, "json");
    EXPECT_EQ(fixed_schema({"text"}), record_of("line: string"));
    for (const Options& options : {Options{"cvs"},
                                   {"json", ';'},
                                   {"csv", '"'},
                                   {"text"},
                                   {"regex"},
                                   {.type = "regex", .pattern = "("},
                                   {.type = "regex", .pattern = "(?P<b>.)"}}) {
        EXPECT_THROW(reader_for(options, "a: int"), Error) << options.type;
    }
    for (const Options& options : {Options{"regex"}, {"text"}, {.type = "csv", .encoding = "latin1"}}) {
        EXPECT_THROW(make_writer(options, record_of("a: int; b: int")), Error) << options.type;
    }
}

}  // namespace
}  // namespace keyline::format::test
