#include "library/support.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace keyline::testing {
namespace {

using Streams = OnShards;
INSTANTIATE_TEST_SUITE_P(Library, Streams, shard_counts);

TEST_P(Streams, APlainValueKeepsTheLatestKeyAndAKeyValueChangesIt) {
    const auto output = collect(
        cents_of(sales())
            .filter([](auto cents) { return cents % 3 != 0; })
            .map([](auto cents) { return cents + 1; })
            .map([](const auto& store, auto cents) { return KeyValue{std::to_string(store % 5) + " store", cents}; })
            .filter_map([](const std::string& key, std::int64_t cents) {
                return cents % 2 == 0 ? std::optional(key + ": " + std::to_string(cents)) : std::nullopt;
            })
            .map([](std::string text) { return text += "."; }));
    EXPECT_EQ(run().records_in, sale_count);

    Entries<std::string, std::string> expected;
    for (const Sale& sale : all_sales()) {
        const std::string key = std::to_string(sale.store % 5) + " store";
        if (sale.cents % 3 != 0 && sale.cents % 2 == 1)
            expected.emplace_back(key, key + ": " + std::to_string(sale.cents + 1) + ".");
    }
    EXPECT_EQ(*output, expected);
}

TEST_P(Streams, FlatMapTakesAnyRangeHoweverLong) {
    const auto output = collect(
        job.generate(300, [](std::uint64_t index) { return static_cast<int>(index); })
            .flat_map([](int count) { return std::views::iota(0, count); })
            .flat_map([](int number) { return std::vector(number % 3, KeyValue{number, std::to_string(number)}); }));
    run();

    Entries<int, std::string> expected;
    for (int count = 0; count < 300; ++count) {
        for (int number = 0; number < count; ++number)
            expected.insert(expected.end(), number % 3, {number, std::to_string(number)});
    }
    EXPECT_EQ(*output, expected);
}

TEST_P(Streams, SplitSendsEachRecordToTheFirstBranchThatAcceptsIt) {
    std::atomic<std::uint64_t> seen = 0;
    const auto [small, first_stores, rest] = cents_of(sales())
                                                 .inspect([&](std::int64_t) { ++seen; })
                                                 .split([](std::int64_t cents) { return cents < 100; },
                                                        [](std::uint64_t store, std::int64_t) { return store < 9; });
    const auto second = collect(first_stores);
    const auto merged = collect(small.merge(first_stores, rest));
    run();

    Entries<std::uint64_t, std::int64_t> all;
    for (const Sale& sale : all_sales()) all.emplace_back(sale.store, sale.cents);
    EXPECT_EQ(*merged, all);
    std::erase_if(all, [](const auto& entry) { return entry.second < 100 || entry.first >= 9; });
    EXPECT_EQ(*second, all);
    EXPECT_EQ(seen, sale_count);
}

TEST_P(Streams, StatefulOperatorsSeeEachKeyInSourceOrderThroughKeyChanges) {
    std::vector<std::int64_t> last_by_digit(10);
    const auto sums = cents_of(sales())
                          .filter_with_state(std::set<std::int64_t>{},
                                             [](std::int64_t cents, auto& seen) { return seen.insert(cents).second; })
                          .map_with_state(std::int64_t{7}, [](std::int64_t cents, std::int64_t& sum) {
                              return KeyValue{static_cast<int>(cents % 10), sum += cents};
                          });
    const auto output = collect(sums.flat_map_with_state(
        std::vector<std::int64_t>{},
        [](int digit, std::int64_t sum, std::vector<std::int64_t>& held, Emitter<std::int64_t>& out) {
            held.push_back(sum);
            if (std::ssize(held) <= digit) return;
            for (; !held.empty(); held.pop_back()) out.emit(held.back());
        }));
    sums.for_each_with_state(std::int64_t{0}, [&](int digit, std::int64_t sum, std::int64_t& mixed) {
        last_by_digit[digit] = mixed = mixed / 2 + sum;
    });
    run();

    std::map<std::uint64_t, std::set<std::int64_t>> seen;
    std::map<std::uint64_t, std::int64_t> totals;
    std::map<int, std::vector<std::int64_t>> held;
    std::vector<std::int64_t> mixed(10);
    Entries<int, std::int64_t> expected;
    for (const Sale& sale : all_sales()) {
        if (!seen[sale.store].insert(sale.cents).second) continue;
        const int digit = static_cast<int>(sale.cents % 10);
        const std::int64_t sum = 7 + (totals[sale.store] += sale.cents);
        mixed[digit] = mixed[digit] / 2 + sum;
        held[digit].push_back(sum);
        if (std::ssize(held[digit]) <= digit) continue;
        for (; !held[digit].empty(); held[digit].pop_back()) expected.emplace_back(digit, held[digit].back());
    }
    EXPECT_EQ(*output, expected);
    EXPECT_EQ(last_by_digit, mixed);
}

TEST_P(Streams, AStreamWithoutAKeyHasOneStateAndMergesWithItsOwnInput) {
    const auto numbers = job.from_range({1, 2, 3});
    const auto sums = numbers.map_with_state(100, [](int number, int& sum) { return sum += number; });
    const auto output = collect(numbers.merge(sums));
    run();
    EXPECT_EQ(*output, (std::vector{1, 101, 2, 103, 3, 106}));
}

TEST_P(Streams, EachShardHasItsOwnCopyOfAFunction) {
    std::vector<std::uint64_t> counts(GetParam());
    sales().for_each([&counts, count = std::uint64_t{0}](const Sale&) mutable { counts.at(this_shard()) = ++count; });
    EXPECT_EQ(run().records_out, sale_count);
    std::uint64_t total = 0;
    for (const std::uint64_t count : counts) total += count;
    EXPECT_EQ(total, sale_count);
}

void refuse(std::int64_t number, std::int64_t divisor) {
    if (number % divisor == 0) throw std::runtime_error("a multiple of " + std::to_string(divisor));
}

TEST_P(Streams, AFunctionThatThrowsCostsOnlyItsRecordAndLeavesNoUpdate) {
    const auto output = collect(
        job.generate(5000, [](std::int64_t n) { return refuse(n, 101), n; })
            .map([](std::int64_t n) { return refuse(n, 103), n; })
            .key_by([](std::int64_t n) { return refuse(n, 107), std::to_string(n % 4); })
            .filter([](std::int64_t n) { return refuse(n, 109), n % 5 != 0; })
            .with_time([](std::int64_t n) { return refuse(n, 113), std::chrono::seconds(n); })
            .flat_map_with_state(std::int64_t{0}, [](std::int64_t n, std::int64_t& sum, Emitter<std::string>& out) {
                out(std::to_string(sum += n));
                refuse(n, 127);
            }));
    const Summary summary = run_rejecting();

    std::uint64_t bad = 0;
    std::map<std::int64_t, std::int64_t> sums;
    Entries<std::string, std::string> expected;
    for (std::int64_t n = 0; n < 5000; ++n) {
        if (n % 101 == 0 || n % 103 == 0 || n % 107 == 0 || n % 109 == 0 ||
            (n % 5 != 0 && (n % 113 == 0 || n % 127 == 0)))
            ++bad;
        else if (n % 5 != 0)
            expected.emplace_back(std::to_string(n % 4), std::to_string(sums[n % 4] += n));
    }
    EXPECT_EQ(*output, expected);
    EXPECT_EQ(summary.bad, bad);
    EXPECT_TRUE(has(folder.read("rejects.jsonl").value(), "a multiple of 127"));
}

TEST_P(Streams, ByDefaultTheEarliestBadRecordStopsTheJobAndIsNamed) {
    const auto output = collect(job.generate(9000, [](std::int64_t n) { return n + 1; })
                                    .map([](std::int64_t n) { return refuse(n, 4000), n; })
                                    .name("checker"));
    const std::string error = error_of([&] { run(); });
    for (const char* part : {"record 3999", "checker", "a multiple of 4000"}) EXPECT_TRUE(has(error, part)) << error;
    EXPECT_EQ(output->size(), 3999U);
}

TEST(Building, MistakesAreErrorsThatNameTheRemedy) {
    const Job job{"mistakes"};
    const auto untimed = job.generate(1, sale_at);
    const auto timed = untimed.with_time(&Sale::time);
    const std::vector<std::pair<std::function<void()>, std::string>> mistakes{
        {[&] { untimed.window(tumbling(1s)); }, "call with_time first"},
        {[&] { timed.merge(untimed).window(tumbling(1s)); }, "only some of the merged streams"},
        {[&] { timed.merge(untimed).count(ttl(1s)); }, "only some of the merged streams"},
        {[&] { timed.count().final().updates().window(tumbling(1s)); }, "call with_time first"},
        {[&] {
             untimed.process<int>([](const Sale&, int&, Context<int>&) {}, on_timer([](Time, int&, Context<int>&) {}));
         },
         "call with_time first"},
        {[&] { untimed.with_time(&Sale::time, -1s); }, "max_delay"},
        {[&] { untimed.count(ttl(0s)); }, "more than 0"},
        {[] { tumbling(0s); }, "more than 0"},
        {[] { hopping(1s, 0s); }, "from 1 microsecond"},
        {[] { tumbling(24h, "Mars/Olympus"); }, "Mars/Olympus"},
        {[&] { untimed.merge(Job("other").generate(1, sale_at)); }, "same job"},
        {[&] { timed.name("twice").with_time(&Sale::time).name("twice"); }, "two operators are named"},
        {[&] { job.run(), untimed.gather(); }, "once it has been started"},
    };
    for (const auto& [mistake, remedy] : mistakes) {
        const std::string error = error_of(mistake);
        EXPECT_TRUE(has(error, remedy)) << error << " lacks " << remedy;
    }
}

TEST(Input, TakesRecordsFromThreadsAndHoldsThemBack) {
    constexpr std::uint64_t each = 50'000;
    const Job job{"pushed"};
    const auto input = job.input<int, std::uint64_t, Order::per_key>();
    std::atomic<bool> is_held = true;
    std::atomic<std::uint64_t> pushed = 0;
    const auto counts = input.fold(std::uint64_t{0}, [&](std::uint64_t& next, std::uint64_t index) {
        is_held.wait(true);
        next += index == next ? 1 : 0;
    });
    RunningJob running = job.start({.shards = 1});
    {
        const auto push_all = [&](int key) {
            for (std::uint64_t index = 0; index < each; ++index, ++pushed) input.push(key, index);
        };
        const std::array threads{std::jthread(push_all, 0), std::jthread(push_all, 1)};
        std::this_thread::sleep_for(200ms);
        EXPECT_LT(pushed, each);
        is_held = false;
        is_held.notify_all();
    }
    running.stop();
    EXPECT_TRUE(running.wait().stopped);
    EXPECT_EQ(running.get(counts, 0), each);
    EXPECT_EQ(running.get(counts, 1), each);
    EXPECT_TRUE(has(error_of([&] { input.push(0, 0); }), "has stopped"));

    running = job.start({.shards = 2});
    input.push(2, 0);
    input.close();
    EXPECT_EQ(running.wait().records_in, 1U);
    EXPECT_TRUE(has(error_of([&] { input.push(0, 0); }), "closed"));
}

}  // namespace
}  // namespace keyline::testing
