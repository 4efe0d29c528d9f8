#include "library/trial.hpp"

#include <numeric>

namespace keyline::testing {
namespace {

using MoreWindows = Seeded;
INSTANTIATE_TEST_SUITE_P(Library, MoreWindows, some_seeds);

using Number = std::int64_t;
using Values = std::vector<Number>;
using Compute = Number (*)(const Values&);
using std::chrono::seconds;

/// Depends on the order of its values.
Number mix(Number mixed, Number value) { return (mixed * 31 + value) % 1'000'003; }
Number larger(Number one, Number other) { return std::max(one, other); }
Number add_square(Number sum, Number value) { return sum + value * value; }

Number mixed(const Values& all) { return std::accumulate(all.begin(), all.end(), Number{1}, mix); }

/// One aggregate of each way to compute one, with what it should give for a window's values.
template <class Windows, class Result = typename decltype(std::declval<Windows>().reduce(mix))::Value>
auto watch_all(Simulator& simulator, const Windows& windows) {
    const auto apply = [](const List<Number>& records) {
        Values all;
        for (const Number record : records) all.push_back(record);
        return mixed(all);
    };
    const auto counts = windows.count().map([](const auto& count) {
        if constexpr (std::is_same_v<Result, Number>)
            return static_cast<Number>(count);
        else
            return Result{count.start, count.end, static_cast<Number>(count.value)};
    });
    const auto squares = [](const Values& all) {
        return std::accumulate(all.begin(), all.end(), Number{0}, add_square);
    };
    return std::vector<std::pair<const Records<int, Result>*, Compute>>{
        {&simulator.watch(counts), [](const Values& all) { return std::ssize(all); }},
        {&simulator.watch(windows.fold(Number{1}, mix)), mixed},
        {&simulator.watch(windows.apply(apply)), mixed},
        {&simulator.watch(windows.fold(Number{9}, std::plus{})),
         [](const Values& all) { return std::accumulate(all.begin(), all.end(), Number{9}); }},
        {&simulator.watch(windows.reduce(commutative(larger))),
         [](const Values& all) { return std::ranges::max(all); }},
        {&simulator.watch(windows.fold(Number{0}, add_square, commutative(std::plus{}))), squares}};
}

/// A result that is due.
struct Window {
    int key;
    Duration start;
    Duration end;
    Values values;
};

template <class Result>
void expect_results(const Records<int, Result>& found, Compute compute, const std::vector<Window>& windows) {
    Records<int, Result> expected;
    for (const auto& [key, start, end, values] : windows) {
        if constexpr (std::is_same_v<Result, Number>)
            expected.push_back({key, compute(values)});
        else
            expected.push_back({key, {Time(start), Time(end), compute(values)}});
    }
    EXPECT_TRUE(found == expected) << found.size() << " results for " << expected.size();
}

template <class Watched>
void expect_all(const Watched& watched, const std::vector<Window>& windows) {
    for (std::size_t number = 0; number < watched.size(); ++number) {
        SCOPED_TRACE(number);
        expect_results(*watched[number].first, watched[number].second, windows);
    }
}

/// The session of `events[index]`, among the first `count`.
Window session_of(const std::vector<Event>& events, std::size_t index, std::size_t count, seconds gap) {
    Window window{events[index].key, events[index].time, events[index].time + gap, {}};
    for (std::size_t size = 0; size != window.values.size() || size == 0;) {
        size = std::exchange(window.values, {}).size();
        for (const Event& event : std::span(events).first(count)) {
            if (event.key != window.key || event.time + gap < window.start || event.time > window.end) continue;
            window.start = std::min<Duration>(window.start, event.time);
            window.end = std::max<Duration>(window.end, event.time + gap);
            window.values.push_back(event.value);
        }
    }
    return window;
}

TEST_P(MoreWindows, SessionsGrowTogetherInSourceOrder) {
    Trial trial(GetParam(), 250, 15);
    const auto sessions = trial.timed(15s).map(&Event::value).window(session(7s));
    const auto watched = watch_all(trial.simulator, sessions);
    const auto& updates = trial.simulator.watch(sessions.on_every_update().fold(Number{1}, mix));
    trial.play();

    std::map<std::pair<Duration, int>, Window> by_end;
    std::vector<Window> running;
    for (std::size_t index = 0; index < trial.events.size(); ++index) {
        const Window whole = session_of(trial.events, index, trial.events.size(), 7s);
        by_end.try_emplace({whole.end, whole.key}, whole);
        running.push_back(session_of(trial.events, index, index + 1, 7s));
    }
    std::vector<Window> closed;
    closed.reserve(by_end.size());
    for (const auto& [place, window] : by_end) closed.push_back(window);
    expect_all(watched, closed);
    expect_results(updates, mixed, running);
}

TEST_P(MoreWindows, TrailingWindowsFollowRecordsThatAreOutOfOrder) {
    Trial trial(GetParam(), 250, 20);
    const auto windows = trial.timed(12s).map(&Event::value).window(trailing(40s));
    const auto watched = watch_all(trial.simulator, windows);
    const auto& late = trial.simulator.watch(windows.late());
    trial.play();

    std::vector<Window> expected;
    Records<int, Number> expected_late;
    std::map<int, std::multimap<seconds, Number>> earlier;
    seconds watermark = -1h;
    for (const auto& [key, value, time] : trial.events) {
        const auto& records = earlier[key];
        earlier[key].emplace(time, value);
        if (time < std::exchange(watermark, std::max(watermark, time - 12s))) {
            expected_late.push_back({key, value});
            continue;
        }
        Window& window = expected.emplace_back(Window{key, time - 40s + 1us, time + 1us, {}});
        for (auto record = records.upper_bound(time - 40s); record != records.upper_bound(time); ++record)
            window.values.push_back(record->second);
    }
    expect_all(watched, expected);
    EXPECT_EQ(late, expected_late);
    EXPECT_FALSE(late.empty());
    EXPECT_EQ(trial.simulator.read_file("trial.rejects.jsonl").value_or(""), "");
}

TEST_P(MoreWindows, CountWindowsHoldTheLastRecords) {
    Trial trial(GetParam(), 300);
    const std::size_t size = 7;
    const std::size_t every = std::array{1, 3, 7}[GetParam() % 3];
    const auto windows = trial.input.map(&Event::value).window(counting(size, every));
    const auto watched = watch_all(trial.simulator, windows);
    const auto& updates = trial.simulator.watch(windows.on_every_update().fold(Number{1}, mix));
    trial.play();

    std::vector<Window> complete;
    std::vector<Window> running;
    std::map<int, Values> open;
    for (const auto& [key, value, time] : trial.events) {
        Values& values = open[key];
        values.push_back(value);
        running.push_back({key, {}, {}, values});
        if (values.size() < size) continue;
        complete.push_back(running.back());
        values.erase(values.begin(), values.begin() + every);
    }
    expect_all(watched, complete);
    expect_results(updates, mixed, running);
}

TEST_P(MoreWindows, HoppingWindowsGiveEveryUpdateAndTheirLateRecords) {
    Trial trial(GetParam(), 250, 30);
    const auto windows = trial.timed(5s).map(&Event::value).window(hopping(20s, 10s));
    const auto& late = trial.simulator.watch(windows.late());
    const auto watched = watch_all(trial.simulator, windows.on_every_update());
    trial.play();

    std::map<std::pair<int, seconds>, Values> open;
    std::vector<Window> running;
    Records<int, Number> expected_late;
    seconds watermark = -1h;
    for (const auto& [key, value, time] : trial.events) {
        const seconds last = time - time % 10s;
        if (last + 10s <= watermark) expected_late.push_back({key, value});
        for (const seconds start : {last - 10s, last}) {
            if (start + 20s <= watermark) continue;
            open[{key, start}].push_back(value);
            running.push_back({key, start, start + 20s, open[{key, start}]});
        }
        watermark = std::max(watermark, time - 5s);
    }
    expect_all(watched, running);
    EXPECT_EQ(late, expected_late);
    EXPECT_EQ(trial.simulator.read_file("trial.rejects.jsonl").value_or(""), "");
}

TEST(WindowCases, ARecordThatComesAfterItsSessionIsLate) {
    const Job job{"late"};
    const auto sessions = job.from_range({10s, 30s, 12s, 31s}).with_time(std::identity{}, 0s).window(session(5s));
    Simulator simulator(job, 0);
    const auto& counts = simulator.watch(sessions.count());
    const auto& late = simulator.watch(sessions.late());
    EXPECT_EQ(simulator.finish().late, 0U);
    EXPECT_EQ(counts, (std::vector<Windowed<std::uint64_t>>{{Time(10s), Time(15s), 1}, {Time(30s), Time(36s), 2}}));
    EXPECT_EQ(late, std::vector{12s});
}

TEST(WindowCases, ABadRecordTakesItsPlaceInASlidingWindowButAddsNothing) {
    const Job job{"bad"};
    const auto add = [](Number sum, Number value) {
        return value < 0 ? throw std::runtime_error("negative") : sum + value;
    };
    const auto serialize = [](Number sum) { return std::to_string(sum); };
    const auto deserialize = [](const std::string& text) -> Number { return std::stoll(text); };
    const auto windows = job.from_range<Number>({1, 20, -1, 300, 4000, 50'000}).window(counting(3, 1));
    Simulator simulator(job, 0, {.on_error = OnError::reject});
    const auto& sums = simulator.watch(windows.fold(Number{0}, add, commutative(std::plus{}), serialize, deserialize));
    EXPECT_EQ(simulator.finish().bad, 1U);
    EXPECT_EQ(sums, (Values{320, 4300, 54'300}));
}

TEST(WindowCases, AMergeIsCalledAFewTimesARecordHoweverLongTheWindowIs) {
    constexpr std::uint64_t records = 6000;
    const Job job{"hot"};
    std::uint64_t calls = 0;
    const auto counted = [&](Number one, Number other) { return ++calls, larger(one, other); };
    const auto falling = job.generate(records, [](std::uint64_t index) { return -static_cast<Number>(index); });
    Simulator simulator(job, 0, {.shards = 1, .memory_bytes = 64 << 10});
    const auto& greatest = simulator.watch(falling.window(counting(2000, 1)).reduce(commutative(counted)));
    EXPECT_GT(simulator.finish().state_entries_read, 0U);
    ASSERT_EQ(greatest.size(), records - 1999);
    for (std::size_t index = 0; index < greatest.size(); ++index)
        ASSERT_EQ(greatest[index], -static_cast<Number>(index));
    EXPECT_LT(calls, 5 * records);
}

}  // namespace
}  // namespace keyline::testing
