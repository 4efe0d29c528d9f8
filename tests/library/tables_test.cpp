#include "library/trial.hpp"

#include <cmath>
#include <numeric>
#include <set>

namespace keyline::testing {
namespace {

using Tables = Seeded;
INSTANTIATE_TEST_SUITE_P(Library, Tables, some_seeds);

using Number = std::int64_t;
using Numbers = std::map<int, Number>;

TEST_P(Tables, FixedValuesAreThoseOfAPlainLoop) {
    Trial trial(GetParam(), 600);
    const auto values = trial.input.map(&Event::value);
    const auto firsts = values.first();
    const auto sums =
        values.fold_early_stop(Number{0}, [](Number& sum, Number value) { return (sum += value) >= 120; });
    const auto texts = values.fold_early_stop(
        std::string(), [](std::string& text, Number value) { return (text += std::to_string(value)).size() >= 5; });
    const auto frequent = values.count().reaches(3);
    Simulator& simulator = trial.simulator;
    const auto& first_entries = simulator.watch(firsts.entries());
    const auto& sum_keys = simulator.watch(sums.keys());
    const auto& text_values = simulator.watch(texts.values());
    const auto& frequent_entries = simulator.watch(frequent.into_keyed_stream());
    trial.play();

    std::map<int, std::tuple<std::uint64_t, Number, std::string>> states;
    Records<int, Number> expected_firsts;
    std::vector<int> expected_keys;
    std::vector<std::string> expected_texts;
    Records<int, std::uint64_t> expected_frequent;
    for (const auto& [key, value, time] : trial.events) {
        auto& [count, sum, text] = states[key];
        if (++count == 1) expected_firsts.push_back({key, value});
        if (count == 3) expected_frequent.push_back({key, 3});
        if (sum < 120) {
            sum += value;
            if (sum >= 120) expected_keys.push_back(key);
        }
        if (text.size() < 5) {
            text += std::to_string(value);
            if (text.size() >= 5) expected_texts.push_back(text);
        }
    }
    EXPECT_EQ(first_entries, expected_firsts);
    EXPECT_EQ(sum_keys, expected_keys);
    EXPECT_EQ(text_values, expected_texts);
    EXPECT_EQ(frequent_entries, expected_frequent);
    for (const auto& [key, value] : expected_firsts) {
        const auto& [count, sum, text] = states[key];
        EXPECT_EQ(simulator.get(firsts, key), value);
        EXPECT_EQ(simulator.get(sums, key), sum >= 120 ? std::optional(sum) : std::nullopt);
        EXPECT_EQ(simulator.get(frequent, key).has_value(), count >= 3);
    }
    EXPECT_TRUE(has(error_of([&] { simulator.get(texts, 0); }), "entries().first()"));
}

TEST_P(Tables, ChangingValuesAreThoseOfAPlainLoop) {
    Trial trial(GetParam(), 600);
    const auto rows = trial.input.map(upsert_of).into_table();
    const auto latest = trial.input.map([](const Event& event) { return event.value % 3; }).latest();
    const auto whole = rows.into_singleton();
    const auto key_count = rows.key_count();
    Simulator& simulator = trial.simulator;
    const auto& row_changes = simulator.watch(rows.changes());
    const auto& latest_changes = simulator.watch(latest.changes());
    const auto& parities = simulator.watch(rows.map([](Number value) { return value % 2; }).changes());
    const auto& sizes = simulator.watch(key_count.updates());
    const auto& last_whole = simulator.watch(whole.final().values());
    const auto& keys_ever = simulator.watch(latest.final().key_count().values());
    trial.play();

    Numbers expected_rows;
    Numbers expected_latest;
    std::vector<std::uint64_t> expected_sizes;
    for (const Event& event : trial.events) {
        const std::size_t before = expected_rows.size();
        upsert(expected_rows, event);
        if (expected_rows.size() != before) expected_sizes.push_back(expected_rows.size());
        expected_latest[event.key] = event.value % 3;
    }
    EXPECT_EQ(replay(row_changes), expected_rows);
    EXPECT_EQ(replay(latest_changes), expected_latest);
    EXPECT_EQ(sizes, expected_sizes);
    EXPECT_EQ(last_whole, std::vector{expected_rows});
    EXPECT_EQ(keys_ever, std::vector<std::uint64_t>{expected_latest.size()});
    EXPECT_EQ(simulator.get(whole), expected_rows);
    EXPECT_EQ(simulator.get(key_count), expected_rows.size());
    for (const auto& [key, value] : expected_latest) EXPECT_EQ(simulator.get(rows, key), find_in(expected_rows, key));
    for (auto& [key, value] : expected_rows) value %= 2;
    EXPECT_EQ(replay(parities), expected_rows);
}

/// Compares each change of a regrouped table with what computing both of the row's groups afresh gives.
template <class V>
class Regrouped {
public:
    template <class Compute>
    Regrouped(Trial& trial, const Table<int, V>& table, Compute compute)
        : trial_(trial), table_(table), changes_(trial.simulator.watch(table.changes())), compute_(compute) {}

    static int group_of(Number value) { return static_cast<int>(value % 5); }

    void check() const {
        Numbers rows;
        std::map<int, V> groups;
        Records<int, Change<V>> expected;
        for (const Event& event : trial_.events) {
            const std::optional<Number> before = find_in(rows, event.key);
            upsert(rows, event);
            for (const std::optional<Number>& row : {before, upsert_of(event)}) {
                if (!row) continue;
                const int group = group_of(*row);
                const Change<V> change{find_in(groups, group), value_of(rows, group)};
                if (change.old_value != change.new_value) expected.push_back({group, change});
                groups.erase(group);
                if (change.new_value) groups.emplace(group, *change.new_value);
            }
        }
        EXPECT_TRUE(changes_ == expected);
        for (int group = 0; group < 5; ++group) EXPECT_EQ(trial_.simulator.get(table_, group), find_in(groups, group));
    }

private:
    std::optional<V> value_of(const Numbers& rows, int group) const {
        std::vector<Number> members;
        for (const auto& [key, value] : rows) {
            if (group_of(value) == group) members.push_back(value);
        }
        return members.empty() ? std::nullopt : std::optional(compute_(members));
    }

    Trial& trial_;
    Table<int, V> table_;
    const Records<int, Change<V>>& changes_;
    std::function<V(std::vector<Number>)> compute_;
};

TEST_P(Tables, RegroupingTakesOldRowsOut) {
    using Members = std::vector<Number>;
    Trial trial(GetParam(), 500);
    const auto rows = trial.input.map(upsert_of).into_table();
    const auto groups = rows.group_by(Regrouped<Number>::group_of);
    const auto sum = [](const Members& all) { return std::accumulate(all.begin(), all.end(), Number{0}); };
    const std::array numbers{
        Regrouped<Number>(trial, rows.group_by(Regrouped<Number>::group_of, Number{7}, std::plus{}, std::minus{}),
                          [&](const Members& all) { return 7 + sum(all); }),
        Regrouped<Number>(trial, groups.sum(), sum),
        Regrouped<Number>(trial, groups.min(), [](const Members& all) { return std::ranges::min(all); }),
        Regrouped<Number>(trial, groups.max(), [](const Members& all) { return std::ranges::max(all); })};
    const std::array counts{
        Regrouped<std::uint64_t>(trial, groups.count(), [](const Members& all) { return all.size(); }),
        Regrouped<std::uint64_t>(trial, groups.count_distinct(),
                                 [](const Members& all) { return std::set(all.begin(), all.end()).size(); })};
    const auto tens = [](Number value) { return value / 10; };
    const Regrouped<Members> top(trial, groups.top(3, tens), [&](const Members& all) {
        std::multimap<Number, Number> ranked;
        for (const Number value : all) ranked.emplace(-tens(value), value);
        Members best;
        for (const auto& [rank, value] : ranked) {
            if (best.size() < 3) best.push_back(value);
        }
        return best;
    });
    trial.play();
    for (const auto& regrouped : numbers) regrouped.check();
    for (const auto& regrouped : counts) regrouped.check();
    top.check();
}

TEST(Regrouping, AFloatSumForgetsWhatIsTakenOutAndABadRowLeavesItsGroup) {
    const Job job{"sums"};
    const auto input = job.input<char, std::optional<double>>();
    const auto checked = [](double value) { return value < 0 ? throw std::runtime_error("negative") : value; };
    const auto sum = input.into_table().group_by([](double) { return 0; }).sum(checked);
    Simulator simulator(job, 1, {.on_error = OnError::reject});
    const auto after = [&](char key, std::optional<double> value) {
        input.push(key, value);
        return simulator.get(sum, 0);
    };
    EXPECT_EQ(after('a', 1e16), 1e16);
    EXPECT_EQ(after('b', 1), 1e16);
    EXPECT_EQ(after('c', 1e-9), 1e16 + 2);
    EXPECT_EQ(after('c', INFINITY), INFINITY);
    EXPECT_EQ(after('c', -5), 1e16);
    EXPECT_EQ(after('a', std::nullopt), 1);
    EXPECT_EQ(after('c', 2), 3);
    EXPECT_EQ(after('c', std::nullopt), 1);
    EXPECT_EQ(after('b', std::nullopt), std::nullopt);
    EXPECT_EQ(simulator.finish().bad, 1U);
}

TEST(Regrouping, ASumThatOverflowsFailsTheJob) {
    const Job job{"sums"};
    job.from_range<KeyValue<int, Number>>({{1, INT64_MAX}, {2, 1}}).latest().group_by([](Number) { return 0; }).sum();
    EXPECT_TRUE(has(error_of([&] { Simulator(job, 0).finish(); }), "does not fit in 64 bits"));
}

TEST_P(Tables, SortingAndDeduplicatingGiveBackWhatAMergeAndRetriesLose) {
    Trial trial(GetParam(), 400, 20);
    // Times are made distinct, so that they alone decide the order.
    for (std::size_t index = 0; index < trial.events.size(); ++index)
        trial.events[index].time = trial.events[index].time * 1000 + std::chrono::seconds(index);
    const auto timed = trial.timed(25'000s);
    const auto [small, large] = timed.split([](const Event& event) { return event.value < 50; });
    const auto retried = timed.flat_map([](const Event& event) { return std::vector(1 + event.value % 3, event); })
                             .weaken<Delivery::at_least_once>();
    const auto note_event = [](std::string& log, const Event& event) { log += std::to_string(event.value); };
    const auto note_text = [](std::string& log, const std::string& text) { log += text; };
    const auto texts = large.map([](const Event& event) { return std::to_string(event.value) + '#'; });
    Simulator& simulator = trial.simulator;
    const auto& sorted = simulator.watch(small.merge(large).sorted_by_time());
    const auto& distinct = simulator.watch(retried.deduplicate(&Event::time, 30'000s));
    const auto& logs =
        simulator.watch(small.cogroup(texts).sorted_by_time().fold(std::string(), note_event, note_text).changes());
    trial.play();

    Records<int, Event> expected;
    for (const Event& event : trial.events) expected.push_back({event.key, event});
    EXPECT_TRUE(distinct == expected);
    std::ranges::sort(expected, {}, [](const auto& record) { return record.value.time; });
    EXPECT_TRUE(sorted == expected);
    std::map<int, std::string> expected_logs;
    for (const auto& [key, event] : expected)
        expected_logs[key] += std::to_string(event.value) + (event.value < 50 ? "" : "#");
    EXPECT_EQ(replay(logs), expected_logs);
}

TEST(Regrouping, WhatIsMadeOfFinalValuesShowsNoneOnTheWay) {
    const Job job{"final"};
    const auto rows = job.from_range<KeyValue<int, Number>>({{1, 5}, {2, 7}, {3, 5}, {1, 7}}).latest().final();
    const auto sums = rows.group_by([](Number value) { return static_cast<int>(value % 4); }).sum();
    Simulator simulator(job, 2);
    const auto& sum_changes = simulator.watch(sums.changes());
    const auto& joined = simulator.watch(
        rows.left_join(sums, [](Number row, std::optional<Number> sum) { return row + sum.value_or(100); }).changes());
    simulator.finish();
    EXPECT_EQ(sum_changes, (Records<int, Change<Number>>{{1, {{}, 5}}, {3, {{}, 14}}}));
    EXPECT_EQ(joined, (Records<int, Change<Number>>{{1, {{}, 12}}, {2, {{}, 107}}, {3, {{}, 19}}}));
}

TEST(Expiry, AHorizonForgetsAKeyAndATimeToLiveDeletesIt) {
    const Job job{"expiry"};
    const auto input = job.input<char, int>();
    Simulator simulator(job, 3);
    const auto& forgetting = simulator.watch(input.first(horizon(1min)).changes());
    const auto& deleting = simulator.watch(input.first(ttl(1min)).changes());
    input.push('a', 1);
    simulator.advance(59s);
    input.push('a', 2);
    simulator.advance(61s);
    input.push('a', 3);
    simulator.run();
    EXPECT_EQ(forgetting, (Records<char, Change<int>>{{'a', {{}, 1}}, {'a', {{}, 3}}}));
    EXPECT_EQ(deleting, (Records<char, Change<int>>{{'a', {{}, 1}}, {'a', {1, {}}}, {'a', {{}, 3}}}));
}

TEST(Singletons, AWholeTableIsNotCopiedUnlessItsChangesAreRead) {
    const Job job{"whole"};
    constexpr std::uint64_t keys = 30'000;  // Copying the map for each would take minutes.
    const auto whole =
        job.generate(keys, [](std::uint64_t index) { return KeyValue{index, index}; }).first().into_singleton();
    const auto size = whole.map([](const auto& all) { return all.size(); });
    const auto last = collect(size.final().values());
    RunningJob running = job.start({.shards = 2});
    running.wait();
    EXPECT_EQ(*last, std::vector<std::size_t>{keys});
    EXPECT_EQ(running.get(size), keys);
}

// Types are checked without making the operators.
template <class T>
T some();
#define BOUND_OF(...) decltype(__VA_ARGS__)::bound
#define ORDER_OF(...) decltype(__VA_ARGS__)::order

using PerKey = Stream<int, Number, Order::per_key>;
using Fixed = KeyedSingleton<int, Number, Bound::bounded_value>;
using Growing = KeyedSingleton<int, Number, Bound::monotonic_value>;
using Changing = Table<int, Number>;
constexpr auto same = [](Number value) { return value; };
constexpr auto as_key = [](Number value) { return static_cast<int>(value); };

static_assert(ORDER_OF(some<Stream<int, Number>>().key_by(same)) == Order::total);
static_assert(ORDER_OF(some<PerKey>().map(same)) == Order::per_key);
static_assert(ORDER_OF(some<PerKey>().key_by(same)) == Order::none);
static_assert(ORDER_OF(some<PerKey>().merge(some<Stream<int, Number>>())) == Order::none);
static_assert(ORDER_OF(some<Fixed>().values()) == Order::none);
static_assert(ORDER_OF(some<Fixed>().final().values()) == Order::total);
static_assert(std::is_convertible_v<Stream<int, Number>, PerKey> &&
              !std::is_convertible_v<PerKey, Stream<int, Number>>);

static_assert(std::is_same_v<decltype(some<PerKey>().first()), Fixed>);
static_assert(BOUND_OF(some<PerKey>().latest()) == Bound::monotonic_keys);
static_assert(BOUND_OF(some<PerKey>().first(ttl(1s))) == Bound::unbounded);
static_assert(BOUND_OF(some<Fixed>().filter(same)) == Bound::bounded_value);
static_assert(BOUND_OF(some<Growing>().map(monotone(same))) == Bound::monotonic_value);
static_assert(BOUND_OF(some<Growing>().reaches(1)) == Bound::bounded_value);
static_assert(BOUND_OF(some<Growing>().key_count()) == Bound::monotonic_value);
static_assert(BOUND_OF(some<Changing>().key_count()) == Bound::monotonic_keys);
static_assert(BOUND_OF(some<Fixed>().group_by(as_key).count()) == Bound::monotonic_value);
static_assert(BOUND_OF(some<Growing>().group_by(as_key).count()) == Bound::unbounded);
static_assert(BOUND_OF(some<Fixed>().join(some<Fixed>())) == Bound::bounded_value);
static_assert(BOUND_OF(some<Fixed>().left_join(some<Changing>())) == Bound::monotonic_keys);
static_assert(BOUND_OF(some<Fixed>().outer_join(some<Changing>())) == Bound::unbounded);

}  // namespace
}  // namespace keyline::testing
