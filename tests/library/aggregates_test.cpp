#include "library/support.hpp"

namespace keyline::testing {
namespace {

using Aggregates = OnShards;
INSTANTIATE_TEST_SUITE_P(Library, Aggregates, shard_counts);

/// Depends on the order of its values.
std::int64_t mix_cents(std::int64_t mixed, std::int64_t cents) { return (mixed * 31 + cents) % 1'000'003; }

using WindowResults = Entries<std::uint64_t, Windowed<std::int64_t>>;

/// Folds each store's cents in each window. Without an initial value, it starts from the first.
WindowResults plain_windows(Duration size, Duration step, std::optional<std::int64_t> initial,
                            const std::function<std::int64_t(std::int64_t, std::int64_t)>& f) {
    std::map<std::pair<Duration, std::uint64_t>, std::int64_t> windows;
    for (const Sale& sale : all_sales()) {
        for (Duration start = sale.time - sale.time % step; start + size > sale.time; start -= step) {
            const auto [window, is_new] = windows.try_emplace({start, sale.store}, initial.value_or(sale.cents));
            if (initial || !is_new) window->second = f(window->second, sale.cents);
        }
    }
    WindowResults results;
    for (const auto& [place, value] : windows)
        results.push_back({place.second, {Time(place.first), Time(place.first + size), value}});
    return results;
}

TEST_P(Aggregates, WindowsAgreeWithAPlainLoopWhetherOrNotTheyMerge) {
    const auto larger = [](std::int64_t a, std::int64_t b) { return std::max(a, b); };
    const auto add_square = [](std::int64_t sum, std::int64_t cents) { return sum + cents * cents; };
    const auto cents = cents_of(timed_sales());
    std::vector<std::pair<std::shared_ptr<WindowResults>, WindowResults>> cases;
    for (const auto& [size, step] : {std::pair{5s, 5s}, {6s, 2s}}) {
        const auto windows = cents.window(hopping(size, step));
        const auto counts = windows.count().map([](const auto& count) {
            return Windowed<std::int64_t>{count.start, count.end, static_cast<std::int64_t>(count.value)};
        });
        const auto applied = windows.apply([](const auto& records) {
            std::int64_t mixed = 1;
            for (const std::int64_t record : records) mixed = mix_cents(mixed, record);
            return mixed;
        });
        cases.emplace_back(collect(counts), plain_windows(size, step, 0, [](auto count, auto) { return count + 1; }));
        cases.emplace_back(collect(applied), plain_windows(size, step, 1, mix_cents));
        cases.emplace_back(collect(windows.fold(std::int64_t{1}, mix_cents)), plain_windows(size, step, 1, mix_cents));
        cases.emplace_back(collect(windows.reduce(mix_cents)), plain_windows(size, step, {}, mix_cents));
        cases.emplace_back(collect(windows.reduce(commutative(larger))), plain_windows(size, step, {}, larger));
        for (const std::int64_t initial : {0, 1000}) {  // Merging would count the second several times.
            cases.emplace_back(collect(windows.fold(initial, std::plus{})),
                               plain_windows(size, step, initial, std::plus{}));
            cases.emplace_back(collect(windows.fold(initial, add_square, commutative(std::plus{}))),
                               plain_windows(size, step, initial, add_square));
        }
    }
    EXPECT_EQ(run().late, 0U);
    for (std::size_t i = 0; i < cases.size(); ++i) EXPECT_TRUE(*cases[i].first == cases[i].second) << "case " << i;
}

TEST_P(Aggregates, AFoldWithAMergeSeesEachRecordOnce) {
    std::atomic<std::uint64_t> calls = 0;
    const auto output =
        collect(timed_sales()
                    .window(hopping(10s, 1s))
                    .fold(0, [&](int& count, const Sale&) { ++calls, ++count; }, commutative(std::plus{})));
    run();
    std::uint64_t counted = 0;
    for (const auto& [store, count] : *output) counted += count.value;
    EXPECT_EQ(counted, 10 * sale_count);
    EXPECT_EQ(calls, sale_count);
}

TEST_P(Aggregates, OnlyAMaxDelayMakesRecordsLate) {
    const auto times = job.from_range({1s, 25s, 2s, 26s});
    const auto strict = collect(times.with_time(std::identity{}, 5s).window(tumbling(10s)).count());
    const auto patient = collect(times.with_time(std::identity{}).window(tumbling(10s)).count());
    EXPECT_EQ(run_rejecting().late, 1U);
    using Counts = std::vector<Windowed<std::uint64_t>>;
    EXPECT_EQ(*strict, (Counts{{Time(0s), Time(10s), 1}, {Time(20s), Time(30s), 2}}));
    EXPECT_EQ(*patient, (Counts{{Time(0s), Time(10s), 2}, {Time(20s), Time(30s), 2}}));
}

TEST_P(Aggregates, DaysInAZoneFollowItsClocks) {
    using namespace std::chrono;
    constexpr auto midnight = sys_days(2025y / March / 8) + 5h;
    const auto hourly = job.generate(47, [=](std::uint64_t hour) { return midnight + hours(hour); });
    const auto output =
        collect(hourly.with_time(std::identity{}, 0s).window(tumbling(days(1), "America/New_York")).count());
    run();
    EXPECT_EQ(*output, (std::vector<Windowed<std::uint64_t>>{{midnight, midnight + 24h, 24},
                                                             {midnight + 24h, midnight + 47h, 23}}));
}

TEST_P(Aggregates, ATableGivesItsChangesItsLastValuesAndAnswersToGet) {
    const auto table = cents_of(sales()).fold(std::int64_t{1}, mix_cents);
    const Table<std::uint64_t, std::string> odd =
        table.filter([](std::int64_t mixed) { return mixed % 2 == 1; }).map([](std::int64_t mixed) {
            return std::to_string(mixed);
        });
    const auto updates = collect(table.updates());
    const auto odd_changes = collect(odd.changes());
    const auto last = collect(table.final().updates());
    const auto last_odd = collect(odd.final().updates());
    const auto only_last = collect(cents_of(sales()).fold(std::int64_t{1}, mix_cents).final().updates());
    RunningJob running = job.start({.shards = GetParam()});
    running.wait();

    const auto if_odd = [](std::int64_t mixed) {
        return mixed % 2 == 1 ? std::optional(std::to_string(mixed)) : std::nullopt;
    };
    std::map<std::uint64_t, std::int64_t> values;
    Entries<std::uint64_t, std::int64_t> expected_updates;
    Entries<std::uint64_t, Change<std::string>> expected_changes;
    for (const Sale& sale : all_sales()) {
        const auto [entry, is_new] = values.try_emplace(sale.store, 1);
        const Change<std::string> change{is_new ? std::nullopt : if_odd(entry->second),
                                         if_odd(mix_cents(entry->second, sale.cents))};
        expected_updates.emplace_back(sale.store, entry->second = mix_cents(entry->second, sale.cents));
        if (change.old_value || change.new_value) expected_changes.emplace_back(sale.store, change);
    }
    EXPECT_EQ(*updates, expected_updates);
    EXPECT_EQ(*odd_changes, expected_changes);
    EXPECT_EQ(*last, (Entries<std::uint64_t, std::int64_t>(values.begin(), values.end())));
    EXPECT_EQ(*only_last, *last);
    Entries<std::uint64_t, std::string> expected_odd;
    for (const auto& [store, value] : values) {
        if (if_odd(value)) expected_odd.emplace_back(store, *if_odd(value));
        EXPECT_EQ(running.get(table, store), value);
        EXPECT_EQ(running.get(odd, store), if_odd(value));
    }
    EXPECT_EQ(*last_odd, expected_odd);
    EXPECT_EQ(running.get(table, 1000), std::nullopt);
}

TEST_P(Aggregates, GetReadsATableThatNothingElseReadsWhileTheJobRuns) {
    const auto numbers = job.generate(std::uint64_t{1} << 60U, [](std::uint64_t index) { return index; });
    const Singleton<std::uint64_t> count = numbers.count();
    const auto greatest =
        numbers.key_by([](std::uint64_t number) { return std::pair{number % 2, std::string("text")}; })
            .reduce([](auto, auto next) { return next; });
    RunningJob running = job.start({.shards = GetParam()});
    while (running.get(count).value_or(0) < 10'000 || !running.get(greatest, {1, "text"}))
        std::this_thread::sleep_for(1ms);
    running.stop();
    const Summary summary = running.wait();
    EXPECT_EQ(running.get(count), summary.records_in);
    EXPECT_EQ(running.get(greatest, {(summary.records_in - 1) % 2, "text"}), summary.records_in - 1);
    EXPECT_TRUE(has(error_of([&] { running.get(Job("other").from_range({1}).count()); }), "another job"));
}

/// Counts its copies.
struct Basket {
    Basket() = default;
    Basket(const Basket& other) : items(other.items) { ++copies; }
    Basket(Basket&&) = default;
    Basket& operator=(const Basket& other) { return *this = Basket(other); }
    Basket& operator=(Basket&&) = default;

    static inline std::atomic<std::size_t> copies = 0;
    std::string items;
};

TEST_P(Aggregates, AStateThatNobodyReadsIsNotCopiedForEachRecord) {
    const auto baskets = sales().fold(
        Basket{}, [](Basket& basket, const Sale&) { basket.items += 'x'; },
        [](const Basket& basket) { return basket.items; },
        [](std::string_view bytes) {
            Basket basket;
            basket.items = bytes;
            return basket;
        });
    const auto sizes = collect(baskets.final().map([](const Basket& basket) { return basket.items.size(); }).updates());
    Basket::copies = 0;
    RunningJob running = job.start({.shards = GetParam()});
    running.wait();
    EXPECT_LT(Basket::copies, sale_count / 20);
    ASSERT_EQ(sizes->size(), 37U);
    for (const auto& [store, size] : *sizes) EXPECT_EQ(running.get(baskets, store).value().items.size(), size);
}

TEST_P(Aggregates, ABadRecordMakesNoEntryAndDoesNotSpoilTheNext) {
    const auto add = [](int& sum, int number) {
        sum += number;
        if (number < 0) throw std::runtime_error("negative");
    };
    const auto numbers = job.from_range<KeyValue<char, int>>({{'a', -1}, {'b', 13}, {'b', -5}, {'b', 1}});
    const auto sums = collect(numbers.fold(0, add).final().updates());
    const auto lucky = collect(numbers.fold(0, add)
                                   .inspect([](int) {})
                                   .map([](int sum) { return sum == 13 ? throw std::runtime_error("unlucky") : sum; })
                                   .changes());
    EXPECT_EQ(run_rejecting().bad, 5U);
    EXPECT_EQ(*sums, (Entries<char, int>{{'b', 14}}));
    EXPECT_EQ(*lucky, (Entries<char, Change<int>>{{'b', {std::nullopt, 14}}}));
}

TEST_P(Aggregates, StateExpiresByTheWatermarkOrByTheKeysNextRecord) {
    const auto visits =
        job.from_range<KeyValue<char, std::chrono::seconds>>({{'a', 0s}, {'a', 5s}, {'b', 30s}, {'a', 31s}});
    const auto watermarked = visits.with_time(std::identity{}, 0s);
    const auto number = [](std::chrono::seconds, int& count) { return ++count; };
    const auto changes = collect(watermarked.count(ttl(10s)).changes());
    const auto by_watermark = collect(watermarked.map_with_state(0, number, ttl(10s)));
    const auto by_record = collect(visits.with_time(std::identity{}).map_with_state(0, number, ttl(10s)));
    const auto by_clock = collect(visits.map_with_state(0, number, ttl(1h)));
    run();
    EXPECT_EQ(*changes, (Entries<char, Change<std::uint64_t>>{
                            {'a', {{}, 1}}, {'a', {1, 2}}, {'b', {{}, 1}}, {'a', {2, {}}}, {'a', {{}, 1}}}));
    EXPECT_EQ(*by_watermark, (Entries<char, int>{{'a', 1}, {'a', 2}, {'b', 1}, {'a', 1}}));
    EXPECT_EQ(*by_record, *by_watermark);
    EXPECT_EQ(*by_clock, (Entries<char, int>{{'a', 1}, {'a', 2}, {'b', 1}, {'a', 3}}));
}

template <class Keyed>
constexpr Bound bound_of(const Keyed&) {
    return Keyed::bound;
}

TEST(Bounds, EachOperatorGivesTheStrongestThatIsTrue) {
    const auto numbers = Job("bounds").from_range({1});
    const auto count = numbers.count();
    EXPECT_EQ(bound_of(count), Bound::monotonic_value);
    EXPECT_EQ(bound_of(numbers.fold(0, monotone(std::plus{}))), Bound::monotonic_value);
    EXPECT_EQ(bound_of(numbers.reduce(std::plus{})), Bound::monotonic_keys);
    EXPECT_EQ(bound_of(numbers.count(ttl(1s))), Bound::unbounded);
    EXPECT_EQ(bound_of(count.map(std::negate{})), Bound::monotonic_keys);
    EXPECT_EQ(bound_of(count.filter(std::logical_not{})), Bound::unbounded);
    EXPECT_EQ(bound_of(count.final().filter_map([](std::uint64_t n) { return std::optional(n); })), Bound::bounded);
}

}  // namespace
}  // namespace keyline::testing
