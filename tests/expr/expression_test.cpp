#include "expr/function.hpp"
#include "expr/tables.hpp"

#include <gtest/gtest.h>

namespace keyline::expr::testing {
namespace {

const Scope& scope() {
    static const Scope scope{
        {"value", type_of("{n: int, s: string, price: decimal(10,2), at: timestamp, End: int, user: {name: string},"
                          " l: [string], j: json}")},
        {"key", type_of("string")},
    };
    return scope;
}

Inputs inputs() {
    const std::vector<std::string> records{
        R"({"n":1,"s":"12","price":1.25,"at":"2026-07-01T10:00:00Z","End":5,"user":{"name":"é"},"l":["1","2"],"j":{"a":[7]}})",
        R"({"n":9223372036854775807,"s":"(","price":-0.5,"End":0,"l":["3","x"],"j":{"\u0061":"q\"\n"}})",
        "{}",
    };
    return {records.size(), {table(scope().front().type, records)}};
}

std::string results_of(std::string_view text) {
    Failures failures;
    // The expression and its inputs are gone before the result is read.
    const VectorPtr values = Expression(text, scope()).evaluate(inputs(), failures);
    return printed(*values, failures);
}

Mistake mistake_in(std::string_view text) {
    try {
        return {"no mistake in " + Expression(text, scope()).definition(), 0, 0};
    } catch (const Mistake& mistake) {
        return mistake;
    }
}

std::string repeated(std::string_view text, int times) {
    std::string all;
    for (int i = 0; i < times; ++i) all += text;
    return all;
}

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

TEST(Expression, GivesEachRowItsResult) {
    for (const auto& [text, expected] : Cases{
             {"n + 1", "2 ! null"},
             {"end - N * 0", "5 0 null"},
             {"USER.Name || 'x'", R"("éx" null null)"},
             {"$value.user['name'].upper()", R"("É" null null)"},
             {"n // end", "0 null null"},
             {"price / 0", "null null null"},
             {"-9223372036854775808 // -n", "! 1 null"},
             {"9223372036854775807 + 1", "! ! !"},
             {"CAST(s AS Int)", "12 ! null"},
             {"try_cast(s as decimal(3,1))", "12.0 null null"},
             {"l::[int]", "[1,2] ! null"},
             {"l[:1]::int[]", "[1] [3] null"},
             {"try_cast(l as [int])", "[1,2] [3,null] null"},
             {"user::{age: int, name: string}", R"({"age":null,"name":"é"} null null)"},
             {"cast(end as timestamp(s))", R"("1970-01-01T00:00:05Z" "1970-01-01T00:00:00Z" null)"},
             {"s::date('%y')", R"("2012-01-01" ! null)"},
             {"coalesce(s::int, 0)", "12 ! 0"},
             {"coalesce(end, s::int)", "5 0 null"},
             {"case when n = 1 then s::int else -1 end", "12 -1 -1"},
             {"case n when 1 then 0 when s::int then 1 end", "0 ! null"},
             {"case when n > 1 then case when end = 0 then s::int end end", "null ! null"},
             {"n = 1 and s::int > 0", "true false null"},
             {"n > 1 or n + 1 > 5", "false true null"},
             {"if(n is null, [], l)", R"(["1","2"] ["3","x"] [])"},
             {"{a: n + 1, b: 'x'}", R"({"a":2,"b":"x"} ! {"a":null,"b":"x"})"},
             {"regexp_matches('12', s)", "true ! null"},
             {"j.a[0]", "7 null null"},
             {"j ->> 'a'", R"("[7]" "q\"\n" null)"},
             {"at >= '2026-07-01 12:00+02' /* note */ -- more", "true null null"},
             {"at + interval '1.5h' - interval 2 days", R"("2026-06-29T11:30:00Z" null null)"},
         }) {
        EXPECT_EQ(results_of(text), expected) << text;
    }
}

TEST(Expression, HasDuckDbsTypes) {
    for (const auto& [text, expected] : Cases{
             {"1.50", "decimal(3,2)"},
             {"1e0", "float"},
             {"price * 2", "decimal(18,2)"},
             {"price * n", "decimal(29,2)"},
             {"price + 1", "decimal(13,2)"},
             {"round(price, 1)", "decimal(10,1)"},
             {"n / 2", "float"},
             {"[1, 2.5]", "[decimal(11,1)]"},
             {"at::date + interval '1 day'", "timestamp"},
         }) {
        EXPECT_EQ(Expression(text, scope()).type().to_string(), expected) << text;
    }
}

TEST(Expression, ReportsARowsFirstFailureWithItsValues) {
    Failures failures{{2, "earlier"}};
    Expression("(n * 2) + coalesce(s, 'x')::int", scope()).evaluate(inputs(), failures);
    ASSERT_EQ(failures.size(), 2U);
    EXPECT_EQ(failures[0].reason, "9223372036854775807 * 2 overflows int");
    EXPECT_EQ(failures[1].reason, "earlier");
}

TEST(Expression, MistakesShowThePlaceAndTheRemedy) {
    struct Case {
        std::string_view text, culprit, said;
    };
    for (const Case& test : std::initializer_list<Case>{
             {"1 + prise", "prise", "did you mean `price`?"},
             {"user.nme", "nme", "did you mean `name`?"},
             {"s = \"bid\"", "\"bid\"", "single quotes: 'bid'"},
             {"$kye", "$kye", "did you mean `$key`?"},
             {"lowr(s)", "lowr", "did you mean `lower`?"},
             {"n::strin", "strin", "did you mean `string`?"},
             {"sum(n)", "sum", "outside an `aggregate` step"},
             {"substr(n, 1)", "substr", "it takes (string, int), (string, int, int)"},
             {"s + s", "+", "`||` joins strings"},
             {"s = 1", "=", "cannot take (string, int)"},
             {"at > 'soon'", "'soon'", "cannot cast 'soon' to timestamp"},
             {"at + interval '5 minuts'", "'5 minuts'", "to interval"},
             {"regexp_matches(s, '(')", "'('", "not a regular expression"},
             {"timezone('Europe/Bonn', at)", "'Europe/Bonn'", "not a time zone"},
             {"date_trunc('fortnight', at)", "'fortnight'", "year, month"},
             {"strptime(s, '%Q')", "'%Q'", "%Q"},
             {"j -> '$.a[*]'", "'$.a[*]'", "path to one value"},
             {"round(price, n)", "n", "must be a constant"},
             {"case when n + 1 then 1 end", "n + 1", "must be a bool"},
             {"case when true then n else s end", "case", "no common type: int, string"},
             {"n::timestamp", "::timestamp", "timestamp(ms)"},
             {"1 < n < 3", "<", "between"},
             {"{a: 1, a: 2}", "a", "given twice"},
             {"at + 5m", "5m", "interval '5m'"},
             {"'abc", "'abc", "never ends"},
             {"(n", "", "expected `)`"},
             {"", "", "expected a value"},
         }) {
        const Mistake mistake = mistake_in(test.text);
        const std::string said = mistake.what() + ("; " + mistake.help);
        EXPECT_NE(said.find(test.said), std::string::npos) << test.text << ": " << said;
        EXPECT_EQ(test.text.substr(mistake.begin, mistake.size), test.culprit) << test.text;
    }
}

TEST(Expression, NestingIsLimitedButLengthIsNot) {
    EXPECT_EQ(results_of(repeated("1+(", 256) + "end" + repeated(")", 256)), "261 256 null");
    for (const char* opening : {"(", "not ", "- ", "[", "abs(", "case when ", "{a:", "interval ("}) {
        EXPECT_NE(std::string(mistake_in(repeated(opening, 5000)).what()).find("256"), std::string::npos) << opening;
    }
    EXPECT_EQ(results_of("end" + repeated(" + 1", 20'000)), "20005 20000 null");
    EXPECT_EQ(results_of("end in (" + repeated("1, ", 20'000) + "5)"), "true false null");
}

TEST(Expression, KnowsWhatItReadsAndWhetherItCanFail) {
    const Expression safe("$value.USER.name = $key and n % 2 = 0 and regexp_matches(s, 'a')", scope());
    EXPECT_EQ(safe.uses().fields, (std::set<std::string>{"n", "s", "user"}));
    EXPECT_EQ(safe.uses().variables, std::set<std::string>{"key"});
    EXPECT_FALSE(safe.can_fail());
    EXPECT_TRUE(Expression("n + 1", scope()).can_fail());
}

TEST(Expression, DefinitionIgnoresOnlySpelling) {
    const auto definition = [](const char* text) { return Expression(text, scope()).definition(); };
    EXPECT_EQ(definition("LEN( S )!=(1+1)"), definition("length(s) <> 2"));
    EXPECT_NE(definition("s = 'a'"), definition("s = 'A'"));
    EXPECT_NE(definition("n - end - 1"), definition("n - (end - 1)"));
}

TEST(Expression, ConvertsOnlyWithoutLoss) {
    Failures failures;
    const VectorPtr values = Expression("n", scope()).as(type_of("decimal(5,1)")).evaluate(inputs(), failures);
    EXPECT_EQ(printed(*values, failures), "1.0 ! null");
    EXPECT_THROW(Expression("price", scope()).as(type_of("int")), Mistake);
    EXPECT_THROW(Expression("price", scope()).as(type_of("decimal(10,1)")), Mistake);
}

}  // namespace
}  // namespace keyline::expr::testing
