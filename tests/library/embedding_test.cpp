#include "io/run/simulation.hpp"
#include "library/waiting.hpp"

#include <random>
#include <set>

namespace keyline::testing {
namespace {

/// What outlives a crash of the job.
struct Database {
    std::vector<Number> open;
    std::map<Number, std::vector<Number>> prepared;
    std::vector<Number> committed;
    int commits = 0;
    int commits_repeated = 0;
    int taken_back = 0;
    /// Called before and after each step.
    std::function<void()> may_fail = [] {};
};

struct DatabaseSink {
    void write(Number number) const {
        if (number == 1'000'000) throw std::runtime_error("too large");
        database.open.push_back(number);
    }
    Number prepare(Number number) const {
        database.may_fail();
        EXPECT_TRUE(database.prepared.empty());
        database.prepared[number] = std::exchange(database.open, {});
        database.may_fail();
        return number;
    }
    void commit(Number number) const {
        database.may_fail();
        const auto found = database.prepared.extract(number);
        ++(found ? database.commits : database.commits_repeated);
        if (found) std::ranges::copy(found.mapped(), std::back_inserter(database.committed));
        database.may_fail();
    }
    void abort() const {
        database.taken_back += static_cast<int>(std::exchange(database.prepared, {}).size());
        database.open.clear();
    }

    Database& database;
};

/// Stands for Kafka's, whose commit decides that of the checkpoint.
class OutsideCommit final : public dataflow::Committer {
public:
    OutsideCommit(std::string& committed, const Database& database) : committed_(committed), database_(database) {}

    std::string receipt() const override { return receipt_; }
    void prepare(std::uint64_t) override { receipt_ += "+"; }
    void commit() override {
        database_.may_fail();
        committed_ = receipt_;
        database_.may_fail();
    }

private:
    std::string& committed_;
    const Database& database_;
    std::string receipt_ = committed_;
};

TEST(CustomSinks, GetEachRecordOnceThroughCrashesAndFailuresWithOrWithoutACommitter) {
    int repeated = 0;
    int taken_back = 0;
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
        std::mt19937_64 random(seed);
        Database database;
        database.may_fail = [&] {
            if (random() % 12 == 0) throw Error("injected");
        };
        const Job job{"sink"};
        job.generate(1'500, [](Number number) { return KeyValue{number % 9, number}; })
            .map_with_state(0, [](Number number, int&) { return number; })
            .write_to(DatabaseSink{database});
        std::string receipt;
        dataflow::MakeCommitter committer;
        if (seed % 2 == 0) committer = [&](const auto&) { return std::make_unique<OutsideCommit>(receipt, database); };
        runtime::SimulatedDisk disk;
        for (bool is_over = false; !is_over; disk.forget_unsynced(random)) {
            const RunOptions options{
                .shards = static_cast<unsigned>(1 + random() % 3), .state_dir = "state", .checkpoint_every = 50us};
            const std::string error = error_of([&] {
                is_over = io::Simulation(detail::Internals::plan(job)->start(), options, disk, random(), committer)
                              .run(random() % 2'000);
            });
            ASSERT_TRUE(error == "no error" || has(error, "injected")) << error;
            ASSERT_EQ(database.committed, numbers_below(database.committed.size())) << seed;
        }
        ASSERT_EQ(database.committed.size(), 1'500U) << seed;
        repeated += database.commits_repeated;
        taken_back += database.taken_back;
    }
    EXPECT_GT(repeated, 0);
    EXPECT_GT(taken_back, 0);
}

TEST(CustomSinks, WithoutStateCommitOnceAtTheEndAndNothingOfAJobThatFails) {
    for (const Number count : {0, 5'000}) {
        Database database;
        const Job job{"sink"};
        job.generate(count, std::identity{}).write_to([&] { return DatabaseSink{database}; });
        EXPECT_EQ(job.run({.shards = 2}).records_out, count);
        EXPECT_EQ(database.committed, numbers_below(count));
        EXPECT_EQ(database.commits + database.commits_repeated, 1);
    }
    Database database;
    const Job job{"sink"};
    job.from_range<Number>({1, 1'000'000}).write_to(DatabaseSink{database}).name("orders");
    EXPECT_TRUE(has(error_of([&] { job.run({.shards = 2}); }), "in orders: too large"));
    EXPECT_TRUE(database.committed.empty() && database.open.empty() && database.prepared.empty());
}

TEST(CustomSinks, CommitWhatWasPushedAtACheckpointAndAtAStop) {
    for (const bool keeps_state : {false, true}) {
        const ScratchFolder folder;
        Database database;
        const Job job{"sink"};
        const auto input = job.input<NoKey, Number>();
        input.write_to(DatabaseSink{database});
        RunningJob running = job.start({.shards = 2, .state_dir = keeps_state ? folder.path("state") : ""});
        input.push(0);
        if (keeps_state) {
            ASSERT_TRUE(comes_true([&] { return running.metrics().records_in == 1; }));
            running.checkpoint();
            EXPECT_EQ(database.committed, numbers_below(1));
        }
        input.push(1);
        running.stop();
        running.wait();
        EXPECT_EQ(database.committed, numbers_below(2));
    }
}

constexpr Time clock_start = SimulatorOptions{}.start;

/// A positive value sets a timer for that many seconds after the start, and a negative one cancels it.
auto alarms_of(const Stream<int, int>& orders) {
    const auto on_order = [](int seconds, int&, Context<int>& context) {
        const Time due = clock_start + std::chrono::seconds(std::abs(seconds));
        seconds == 0 ? context.erase() : seconds > 0 ? context.set_clock_timer(due) : context.cancel_clock_timer(due);
    };
    const auto on_alarm = [](Time due, int&, Context<int>& context) {
        context.emit(context.now() == due ? static_cast<int>((due - clock_start) / 1s) : -1);
    };
    return orders.process<int>(on_order, on_clock_timer(on_alarm));
}

TEST(ClockTimers, FireOnceAndOnTimeThroughCrashesAndSpills) {
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
        std::mt19937_64 random(seed);
        const Job job{"alarms"};
        const auto input = job.input<int, int>();
        Simulator simulator{job, seed};
        const auto& out = simulator.watch(alarms_of(input));
        std::set<std::pair<int, int>> expected;  // Seconds and keys.
        for (int now = 0; now < 30; now += 3) {
            for (int orders = 0; orders < 80; ++orders) {
                const int key = static_cast<int>(random() % (orders % 2 == 0 ? 4 : 300));
                const int due = now + 1 + static_cast<int>(random() % 8);
                const int order = std::array{due, due, due, due, -due, -due, 0}[random() % 7];
                input.push(key, order);
                std::erase_if(expected, [&](const auto& one) {
                    return one.second == key && one.first > now && (order == 0 || one.first == due);
                });
                if (order > 0) expected.emplace(due, key);
            }
            if (random() % 2 == 0) simulator.crash();
            simulator.run();
            if (random() % 2 == 0) simulator.crash();
            simulator.advance(now == 27 ? 1min : 3s);
        }
        std::multiset<std::pair<int, int>> fired;
        for (const auto& [key, seconds] : out) fired.emplace(seconds, key);
        ASSERT_TRUE(std::ranges::equal(fired, expected)) << seed;
        ASSERT_TRUE(std::ranges::is_sorted(out, {}, &KeyValue<int, int>::value)) << seed;
    }
}

TEST(ClockTimers, WorkBesideEventTimersAndFeedAWindowAndFireWhenInputEnds) {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        const Job job{"both"};
        const auto input = job.input<int, int>();
        const auto on_record = [](int, int&, Context<std::string>& context) {
            context.set_timer(context.time() + 5s);
            context.set_clock_timer(context.now() + 1min);
        };
        const auto on_event_time = [](Time, int&, Context<std::string>& context) { context.emit("event "); };
        const auto on_clock = [](Time due, int&, Context<std::string>& context) {
            context.emit("clock ");
            context.set_clock_timer(due + 1min);
        };
        Simulator simulator{job, seed};
        const auto& out =
            simulator.watch(input.with_time([](int at) { return std::chrono::seconds(at); }, 0s)
                                .process<int>(on_record, on_timer(on_event_time), on_clock_timer(on_clock))
                                .window(tumbling(10s))
                                .reduce(std::plus{})
                                .map(&Windowed<std::string>::value));
        input.push(1, 0);
        simulator.advance(2min);
        input.push(1, 12);
        simulator.run();
        simulator.crash();
        simulator.advance(1min);
        EXPECT_EQ(simulator.finish().late, 0U);
        ASSERT_EQ(out.size(), 2U);
        EXPECT_EQ(out[0].value, "clock clock event ");
        EXPECT_EQ(out[1].value, "clock event clock ");
    }
}

TEST(ClockTimers, FireInARealRunWhileNoRecordComesAndAfterARestart) {
    const ScratchFolder folder;
    std::atomic<int> fired = 0;
    const Job job{"real"};
    const auto input = job.input<int, int>();
    const auto on_record = [](int, int&, Context<int>& context) { context.set_clock_timer(context.now() + 5ms); };
    const auto on_clock = [](Time due, int& count, Context<int>& context) {
        EXPECT_GE(std::chrono::system_clock::now(), due);
        context.emit(++count);
        context.set_clock_timer(context.now() + 5ms);
    };
    input.process<int>(on_record, on_clock_timer(on_clock)).for_each([&](int count) { EXPECT_EQ(count, ++fired); });
    input.push(1, 0);
    for (int runs = 0; runs < 2; ++runs) {
        const RunningJob running = job.start({.shards = 2U + runs, .state_dir = folder.path("state")});
        EXPECT_TRUE(comes_true([&, enough = fired + 5] { return fired >= enough; }));
    }
}

template <class Reader, class Keyed>
auto scanned(Reader& reader, const Keyed& table) {
    std::map<typename Keyed::Key, typename Keyed::Value> entries;
    reader.scan(table,
                [&](const auto& key, auto value) { EXPECT_TRUE(entries.emplace(key, std::move(value)).second); });
    return entries;
}

TEST(Scans, GiveEachEntryOfStoredDerivedAndJoinedTablesThroughSpills) {
    using Sides = std::pair<std::optional<int>, std::optional<Number>>;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
        std::mt19937_64 random(seed);
        const Job job{"scans"};
        const auto changes = job.input<std::string, std::optional<int>>();
        const auto visits = job.input<std::string, int>();
        const auto rows = changes.into_table();
        const auto counts = visits.count(ttl(1h));
        const auto even = rows.filter([](int value) { return value % 2 == 0; });
        const auto both = rows.outer_join(counts);
        Simulator simulator{job, seed};
        std::map<std::string, int> plain;
        std::map<std::string, Sides> joined;
        for (int index = 0; index < 1'200; ++index) {
            const std::string key = "key " + std::to_string(random() % 700);
            const std::optional<int> value = random() % 4 == 0 ? std::nullopt : std::optional(index);
            changes.push(key, value);
            value ? void(plain[key] = index) : void(plain.erase(key));
            if (index % 10 == 0) visits.push(key, 0);
            if (index % 10 == 0) joined[key].second = joined[key].second.value_or(0) + 1;
            if (index == 600) simulator.run();
            if (index == 900 && seed % 2 == 0) simulator.crash();
        }
        if (seed % 3 == 0) simulator.finish();
        ASSERT_EQ(scanned(simulator, rows), plain) << seed;
        for (const auto& [key, value] : plain) joined[key].first = value;
        ASSERT_EQ(scanned(simulator, both), joined) << seed;
        std::erase_if(plain, [](const auto& entry) { return entry.second % 2 != 0; });
        ASSERT_EQ(scanned(simulator, even), plain) << seed;
        int visited = 0;
        simulator.scan(both, [&](const Sides&) { return ++visited < 3; });
        EXPECT_EQ(visited, 3);
    }
}

TEST(Scans, FindEachKeyOnceWhileTheJobChangesAndSpillsThem) {
    constexpr Number keys = 12'000;
    const Job job{"scans"};
    const auto input = job.input<Number, std::string>();
    const auto latest = input.latest();
    RunningJob running = job.start({.shards = 2, .memory_bytes = least_memory_bytes});
    const auto row_of = [](Number key) { return std::string(6'000, static_cast<char>('a' + key % 26)); };
    for (const Number key : numbers_below(keys)) input.push(key, row_of(key));
    ASSERT_TRUE(comes_true([&] { return running.metrics().records_in == keys && !running.metrics().is_busy; }));
    std::multiset<Number> found;
    running.scan(latest, [&](Number key, const std::string& row) {
        EXPECT_EQ(row, row_of(key));
        found.insert(key);
        if (key % 4 == 0) input.push(key * 7919 % keys / 3 * 3 + 1, row_of(key * 7919 % keys / 3 * 3 + 1));
    });
    EXPECT_TRUE(std::ranges::equal(found, numbers_below(keys)));
    EXPECT_GT(running.metrics().state_entries_written, 0U);
}

TEST(Embedding, RefusesRecordsForAnInputThatAnEarlierRunClosed) {
    const ScratchFolder folder;
    const auto run_day = [&] {
        const Job job{"daily"};
        const auto input = job.input<NoKey, int>();
        input.for_each([](int) {});
        input.push(1);
        input.close();
        job.run({.shards = 1, .state_dir = folder.path("state")});
    };
    run_day();
    EXPECT_TRUE(has(error_of(run_day), "was closed in an earlier run"));
}

}  // namespace
}  // namespace keyline::testing
