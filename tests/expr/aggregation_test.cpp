#include "expr/aggregation.hpp"

#include "expr/function.hpp"
#include "expr/tables.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numeric>
#include <random>

namespace keyline::expr::testing {
namespace {

const Type& record_type() {
    static const Type type = type_of("{x: int, s: string}");
    return type;
}

Aggregation aggregation_of(std::string_view text) {
    return {{{"v", std::string(text)}}, {{"value", record_type()}}, {{"value", Type::record({})}}};
}

Inputs records(const std::vector<std::string>& texts) { return {texts.size(), {table(record_type(), texts)}}; }

/// One record for each of `values`, which are `x`.
Inputs numbers(const std::vector<Int>& values) {
    std::vector<std::string> texts;
    texts.reserve(values.size());
    for (const Int x : values) texts.push_back(fmt::format(R"({{"x":{},"s":"{:x<{}}"}})", x, x % 50, (x & 31) + 1));
    return records(texts);
}

std::vector<Int> random_values(std::size_t count, Int below, unsigned seed) {
    std::mt19937_64 random(seed);
    std::vector<Int> values(count);
    for (Int& value : values) value = static_cast<Int>(random() % below);
    return values;
}

struct PagesInMemory final : detail::Pages {
    Id add(std::string bytes) override {
        Id id{};
        ++made;
        std::memcpy(id.data(), &made, sizeof made);
        pages[id] = std::move(bytes);
        return id;
    }
    std::string& get(const Id& id) override { return pages.at(id); }
    std::string copy(const Id& id) override { return pages.at(id); }
    void erase(const Id& id) override { EXPECT_EQ(pages.erase(id), 1U); }

    std::map<Id, std::string> pages;
    int made = 0;
};

/// The state of one group.
class Group {
public:
    explicit Group(std::string_view text) : aggregation(aggregation_of(text)), words_(aggregation.state_size() / 8) {}
    Group(const Group&) = delete;
    ~Group() { aggregation.destroy(state()); }

    void* state() { return words_.data(); }

    Group& add(const Inputs& inputs) {
        Failures failures;
        const VectorPtr arguments = aggregation.arguments(inputs, failures);
        std::vector<std::uint32_t> rows(inputs.size);
        std::iota(rows.begin(), rows.end(), 0);
        aggregation.add(*arguments, rows, std::vector<void*>(inputs.size, state()).data(), &pages);
        return *this;
    }

    VectorPtr run(const Inputs& inputs, Failures& failures) {
        const VectorPtr arguments = aggregation.arguments(inputs, failures);
        const std::vector<void*> states(inputs.size, state());
        return aggregation.add_running(*arguments, states.data(), &pages, {inputs.size}, true, failures);
    }

    std::string add_running(const Inputs& inputs) {
        Failures failures;
        const VectorPtr values = run(inputs, failures);
        return printed(values->child(0), failures);
    }

    std::size_t count_failures(const Inputs& inputs) {
        Failures failures;
        run(inputs, failures);
        return failures.size();
    }

    std::string result() {
        Failures failures;
        const void* const own = state();
        const VectorPtr values = aggregation.results(&own, &pages, {1}, failures);
        return printed(values->child(0), failures);
    }

    std::string encoded() {
        Array<char> bytes;
        aggregation.encode(state(), bytes);
        return {bytes.begin(), bytes.end()};
    }

    const Aggregation aggregation;
    PagesInMemory pages;

private:
    std::vector<Int> words_;
};

constexpr auto merging =
    "{a: count(*), b: sum(x), c: avg(x::decimal(30,1)), d: min(s), e: max(x / 3), f: min([x]),"
    " i: approx_count_distinct(x),"
    " j: approx_quantile(x, 0.9), k: sum(x * 0.5) filter (where x > 9)}";
constexpr auto ordered =
    "{a: first(s), b: last(s), c: arg_max(s, x), d: arg_min(x, s, 3), e: stddev(x), f: sum(x / 7),"
    " g: list(distinct s), h: list(x) filter (where x % 400 = 0), i: sum(distinct x),"
    " j: count(distinct x), k: count(distinct s || x::string), l: list(s)}";

TEST(Aggregation, ExamplesHold) {
    for (const Function& function : all_functions()) {
        if (!function.is_aggregate) continue;
        const Inputs rows = records({R"({"x":1})", R"({"x":2})", R"({"x":2})", "{}"});
        EXPECT_EQ(Group(function.example).add(rows).result(), "true") << function.example;
    }
}

TEST(Aggregation, SkipsNulls) {
    const auto all = "[count(*), count(x), sum(x), avg(x)::int, min(x), max(x)]";
    EXPECT_EQ(Group(all).add(records({R"({"x":4})", R"({"x":null})", "{}"})).result(), "[3,1,4,4,4,4]");
    EXPECT_EQ(Group(all).add(records({R"({"x":null})"})).result(), "[1,0,null,null,null,null]");
}

TEST(Aggregation, ASumFailsOnlyInItsResult) {
    constexpr Int big = 9'000'000'000'000'000'000;
    Group sum("sum(x)");
    EXPECT_EQ(sum.add(numbers({big, big})).result(), "!");
    EXPECT_EQ(sum.add(numbers({-big})).result(), std::to_string(big));
    Group wide("sum(x * 10000000000000000000)");
    EXPECT_EQ(wide.add(numbers({big, big, big})).result(), "!");
    EXPECT_EQ(wide.add(numbers({-big, -big, -big, 1})).result(), "10000000000000000000");
    EXPECT_EQ(Group("sum(x)").add_running(numbers({big, big, 1, big, -big})), fmt::format("{} ! {} ! 1", big, big + 1));
}

TEST(Aggregation, AFilterKeepsAnArgumentFromFailing) {
    EXPECT_EQ(Group("sum(s::int) filter (where x = 1)").add_running(records({R"({"x":1,"s":"2"})", R"({"s":"?"})"})),
              "2 2");
}

TEST(Aggregation, MergingGivesTheStateThatAddingGives) {
    for (const std::size_t count : {0, 100, 200, 3000}) {
        const Inputs early = numbers(random_values(count, 100'000, 1));
        const Inputs late = numbers(random_values(200, 1'000'000, 2));
        const std::string expected = Group(merging).add(early).add(late).encoded();
        for (const bool reversed : {false, true}) {
            Group into(merging);
            Group from(merging);
            void* const target = into.add(reversed ? late : early).state();
            const void* const source = from.add(reversed ? early : late).state();
            into.aggregation.merge({&target, 1}, &source);
            EXPECT_TRUE(into.encoded() == expected) << count;
        }
    }
    for (const char* text : {"sum(x / 2)", "first(x)", "list(x)", "arg_max(s, x)", "stddev(x)", "count(distinct x)"}) {
        EXPECT_FALSE(aggregation_of(text).merges_exactly()) << text;
    }
}

TEST(Aggregation, ARowWhoseResultFailsLeavesNoTrace) {
    const std::vector<Int> values = random_values(1500, 1'000'000, 3);
    std::vector<Int> kept;
    std::copy_if(values.begin(), values.end(), std::back_inserter(kept), [](Int x) { return x % 9 != 0; });
    for (const char* calls : {merging, ordered}) {
        const std::string text = fmt::format("{{all: {}, check: ln(last(x) % 9)}}", calls);
        Group running(text);
        EXPECT_EQ(running.count_failures(numbers(values)) + kept.size(), values.size());
        Group plain(text);
        // Adding them again shows whether the sets have the same members.
        EXPECT_TRUE(running.add(numbers(values)).add(numbers({1})).result() ==
                    plain.add(numbers(kept)).add(numbers(values)).add(numbers({1})).result());
    }
}

TEST(Aggregation, ADecodedStateGoesOnAsTheOriginalDoes) {
    for (const char* text : {merging, ordered}) {
        for (const std::size_t count : {0, 20, 3000}) {
            Group original(text);
            Group copy(text);
            copy.aggregation.decode(original.add(numbers(random_values(count, 100'000, 4))).encoded(), copy.state());
            copy.pages = original.pages;
            EXPECT_GE(copy.aggregation.heap_bytes(copy.state()), count);
            const Inputs more = numbers(random_values(50, 100'000, 5));
            EXPECT_EQ(copy.add(more).result(), original.add(more).result());
        }
    }
}

TEST(Aggregation, SetsAndListsGrowInPagesAndGiveThemBack) {
    const std::vector<Int> values = random_values(20'000, 30'000, 6);
    const std::size_t different = std::set(values.begin(), values.end()).size();
    Group group("[count(distinct x), count(distinct x::string), len(list(distinct x)), len(list(s)), list(x)[12345]]");
    EXPECT_EQ(group.add(numbers(values)).result(), fmt::format("[{0},{0},{0},20000,{1}]", different, values[12'344]));
    EXPECT_LT(group.encoded().size(), 24'000U);
    EXPECT_LT(group.aggregation.heap_bytes(group.state()), 32'000U);
    EXPECT_GT(group.pages.pages.size(), 500U);
    group.aggregation.discard(group.state(), group.pages);
    EXPECT_TRUE(group.pages.pages.empty());
}

TEST(Aggregation, RefusesAStateThatIsCutShortOrTooLong) {
    for (const char* text : {merging, ordered}) {
        const std::string bytes = Group(text).add(numbers({1, 31, 400})).encoded();
        Group copy(text);
        for (std::size_t size = 0; size < bytes.size(); ++size) {
            EXPECT_THROW(copy.aggregation.decode(bytes.substr(0, size), copy.state()), Error);
        }
        EXPECT_THROW(copy.aggregation.decode(bytes + '\0', copy.state()), Error);
    }
}

TEST(Aggregation, StoredStateKeepsItsFormat) {
    Group group("[max(x), count(*)]");
    EXPECT_EQ(group.add(numbers({-1, 64})).encoded(), "\x04\x02\x80\x01");
    EXPECT_EQ(group.aggregation.state_size(), 24U);
    EXPECT_FALSE(group.aggregation.owns_memory());
    EXPECT_EQ(group.aggregation.definition(), R"(count(); max("x"::int))");
    EXPECT_EQ(aggregation_of("COUNT( * ) + MAX(X) - count()").definition(), group.aggregation.definition());
}

TEST(Aggregation, EstimatesKeepToTheirDocumentedError) {
    for (const Int count : {256, 1000, 8000, 40'000}) {
        std::vector<Int> values(count);
        std::iota(values.begin(), values.end(), 1);
        const Inputs rows = numbers(values);
        const auto size = static_cast<double>(count);
        EXPECT_NEAR(std::stod(Group("approx_count_distinct(x)").add(rows).result()), size,
                    count > 256 ? 0.05 * size : 0);
        const double median = std::pow(size / 2, 2);
        EXPECT_NEAR(std::stod(Group("approx_quantile(x * x, 0.5)").add(rows).result()), median,
                    count > 2048 ? 0.01 * median : 0);
    }
}

TEST(Aggregation, MistakesSayWhatToWrite) {
    for (const auto& [text, said] : std::initializer_list<std::pair<const char*, const char*>>{
             {"x + count(*)", "`first(x)`, or `$key`"},
             {"sum(max(x))", "inside another"},
             {"sum(s)", "it takes (int), (decimal), (float)"},
             {"sum(*)", "count(*)"},
             {"first(distinct x)", "does not take `distinct`"},
             {"arg_max(s, x, 0)", "from 1 to"},
             {"approx_quantile(x, 50)", "from 0 to 1"},
             {"count(*) filter (where x)", "must be a bool"},
         }) {
        try {
            const Aggregation checked({{"n", "count(*)"}, {"v", text}}, {{"value", record_type()}},
                                      {{"value", Type::record({})}});
            ADD_FAILURE() << checked.definition();
        } catch (const Mistake& mistake) {
            EXPECT_NE((mistake.what() + mistake.help).find(said), std::string::npos) << mistake.what() << mistake.help;
            EXPECT_EQ(mistake.entry, 1U);
        }
    }
}

}  // namespace
}  // namespace keyline::expr::testing
