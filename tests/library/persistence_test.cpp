#include "library/support.hpp"

#include <sys/stat.h>

#include <deque>

namespace keyline::testing {
namespace {

using Processes = OnShards;
INSTANTIATE_TEST_SUITE_P(Library, Processes, shard_counts);

struct Shelf {
    std::int64_t sum = 0;
    List<std::string> recent;
    Map<std::int64_t, int> counts;
};

/// Keeps a store's last 300 amounts, and how often each comes among them.
void restock(const Sale& sale, Shelf& shelf, Context<std::string>& context) {
    shelf.sum += sale.cents;
    shelf.recent.push_back(std::to_string(sale.cents) + std::string(40, ' '));
    shelf.counts.put(sale.cents, shelf.counts.get(sale.cents).value_or(0) + 1);
    if (shelf.recent.size() > 300) {
        const std::int64_t oldest = std::stoll(shelf.recent.front());
        shelf.recent.pop_front();
        if (const int left = *shelf.counts.get(oldest) - 1; left == 0)
            shelf.counts.erase(oldest);
        else
            shelf.counts.put(oldest, left);
    }
    if (sale.cents % 50 != 0) return;
    std::int64_t digest = shelf.sum;
    for (const auto& [cents, count] : shelf.counts) digest = (digest * 31 + cents * count) % 1'000'003;
    context.emit(std::to_string(digest) + " " + shelf.recent.back());
    if (sale.cents == 0 && sale.store % 2 == 0) shelf = {};
    if (sale.cents == 50 && sale.store % 3 == 0) context.erase();
}

Entries<std::uint64_t, std::string> plain_restock() {
    std::map<std::uint64_t, std::pair<std::int64_t, std::deque<std::int64_t>>> shelves;
    Entries<std::uint64_t, std::string> output;
    for (const Sale& sale : all_sales()) {
        auto& [sum, recent] = shelves[sale.store];
        sum += sale.cents;
        recent.push_back(sale.cents);
        if (recent.size() > 300) recent.pop_front();
        if (sale.cents % 50 != 0) continue;
        std::map<std::int64_t, int> counts;
        for (const std::int64_t cents : recent) ++counts[cents];
        std::int64_t digest = sum;
        for (const auto& [cents, count] : counts) digest = (digest * 31 + cents * count) % 1'000'003;
        output.emplace_back(sale.store,
                            std::to_string(digest) + " " + std::to_string(sale.cents) + std::string(40, ' '));
        if ((sale.cents == 0 && sale.store % 2 == 0) || (sale.cents == 50 && sale.store % 3 == 0))
            shelves.erase(sale.store);
    }
    return output;
}

TEST_P(Processes, ListsAndMapsAgreeWithStandardContainers) {
    const auto output = collect(sales().process<Shelf>(restock));
    run();
    EXPECT_EQ(*output, plain_restock());
}

struct Session {
    int visits = 0;
    Time ends;
};

/// Emits the number of visits once a key has been quiet for `gap`.
template <class K, class V>
Stream<K, int> sessions(const Stream<K, V>& visits, Duration gap) {
    const auto visit = [gap](const V&, Session& session, Context<int>& context) {
        if (session.visits++ != 0) context.cancel_timer(session.ends);
        context.set_timer(session.ends = context.time() + gap);
    };
    const auto end = [](const K&, Time, Session& session, Context<int>& context) {
        context.emit(session.visits);
        context.erase();
    };
    return visits.template process<Session>(visit, on_timer(end));
}

TEST_P(Processes, TimersFireInOrderOfTimeAndCanBeCancelled) {
    const auto visits = job.from_range<KeyValue<std::string, std::chrono::seconds>>(
        {{"b", 0s}, {"a", 1s}, {"b", 8s}, {"c", 30s}, {"a", 31s}});
    const auto output = collect(sessions(visits.with_time(std::identity{}, 0s), 10s));
    run();
    EXPECT_EQ(*output, (Entries<std::string, int>{{"a", 1}, {"b", 2}, {"c", 1}, {"a", 1}}));
}

TEST_P(Processes, ACallThatThrowsLeavesNoOutputTimerOrUpdate) {
    const auto add = [](int number, auto& sum, auto& context) {
        context.emit(sum += number);
        context.set_timer(context.time());
        if (number == 2) List<int>().pop_back();
    };
    const auto numbers = job.from_range({1, 2, 4}).with_time([](int number) { return std::chrono::seconds(number); });
    const auto output = collect(numbers.process<int, int>(
        add, on_timer([](Time due, int&, auto& context) { context.emit(-due.time_since_epoch() / 1s); })));
    EXPECT_EQ(run_rejecting().bad, 1U);
    EXPECT_EQ(*output, (std::vector{1, 5, -1, -4}));
}

class Hidden {
public:
    explicit Hidden(std::int64_t sum) : sum_(std::make_shared<std::int64_t>(sum)) {}
    std::int64_t sum() const { return *sum_; }

private:
    std::shared_ptr<const std::int64_t> sum_;
};

/// One of each persistent operator, each writing a file. `pace` is called for each record.
Job persistent_job(const ScratchFolder& folder, const std::function<void(const Sale&)>& pace) {
    const Job job{"persistent"};
    const auto sales = job.generate(20 * sale_count, [](std::uint64_t index) { return sale_at(index); })
                           .inspect(pace)
                           .filter([](const Sale& sale) { return sale.time / 1s % 20 == 0; })
                           .key_by(&Sale::store)
                           .with_time(&Sale::time, 100ms);
    const auto cents = sales.map(&Sale::cents);
    const Format format{.key = "store"};
    const auto add = [](std::int64_t amount, Hidden& hidden) { return (hidden = Hidden(hidden.sum() + amount)).sum(); };
    const auto serialize = [](const Hidden& hidden) { return std::to_string(hidden.sum()); };
    const auto deserialize = [](const std::string& bytes) { return Hidden(std::stoll(bytes)); };
    cents.map_with_state(Hidden(5), add, serialize, deserialize).write(folder.path("0.csv"), format);
    cents
        .filter_with_state(std::map<std::int64_t, std::string>{},
                           [](std::int64_t amount, auto& seen) { return (seen[amount] += "x").size() == 2; })
        .write(folder.path("1.csv"), format);
    cents.reduce(std::plus{}).changes().write(folder.path("2.csv"), format);
    cents.count().final().updates().write(folder.path("3.csv"), format);
    cents.count(ttl(300ms)).changes().write(folder.path("4.csv"), format);
    cents.window(hopping(1h, 20min)).reduce(std::plus{}).write(folder.path("5.csv"), format);
    cents.window(tumbling(1h))
        .apply([](const List<std::int64_t>& all) { return all.at(all.size() / 2); })
        .write(folder.path("6.csv"), format);
    sales.process<Shelf>(restock).write(folder.path("7.csv"), format);
    sessions(sales, 30s).write(folder.path("8.csv"), format);
    return job;
}

TEST(Resuming, EveryPersistentOperatorGoesOnFromAStopOnOtherShards) {
    const ScratchFolder unbroken;
    persistent_job(unbroken, [](const Sale&) {}).run({.shards = 1});

    const ScratchFolder broken;
    std::chrono::milliseconds stop_at{};
    std::atomic<RunningJob*> running = nullptr;
    const Job job = persistent_job(broken, [&](const Sale& sale) {
        if (sale.time < stop_at) return;
        running.wait(nullptr);
        running.load()->stop();
    });
    for (const auto& [shards, time] : {std::pair{2U, 1000s}, {5U, 2000s}, {1U, 9999s}}) {
        stop_at = time;
        running = nullptr;
        // Under a larger budget, all the rest of the input could be in flight before the stop takes effect.
        RunningJob run = job.start({.shards = shards, .memory_bytes = 64 << 20, .state_dir = broken.path("state")});
        running = &run;
        running.notify_all();
        const Summary summary = run.wait();
        EXPECT_EQ(summary.resumed, shards != 2);
        EXPECT_EQ(summary.stopped, shards != 1);
    }
    for (int number = 0; number < 9; ++number) {
        const std::string name = std::to_string(number) + ".csv";
        EXPECT_GT(unbroken.read(name).value().size(), 100U) << name;
        EXPECT_TRUE(broken.read(name) == unbroken.read(name)) << name;
    }
}

template <class State>
Summary count_into(const ScratchFolder& folder, bool with_filter) {
    const Job job{"edited"};
    auto numbers = job.generate(std::uint64_t{1} << 60U, [](std::uint64_t index) { return index; });
    if (with_filter) numbers = numbers.filter([](std::uint64_t) { return true; });
    numbers.for_each_with_state(State{}, [](std::uint64_t index, State& seen) {
        if (index != static_cast<std::uint64_t>(seen++)) throw std::runtime_error("state was lost");
    });
    RunningJob running = job.start({.shards = 2, .state_dir = folder.path("state")});
    while (running.metrics().records_out == 0 && !running.wait_for(1ms)) {
    }
    running.stop();
    return running.wait();
}

TEST(Metrics, EachOperatorIsCountedOnceUnderItsOwnName) {
    const ScratchFolder folder;
    const Job job{"counted"};
    const auto kept = job.generate(1000, [](std::uint64_t index) { return KeyValue{index % 10, index}; })
                          .filter([](std::uint64_t index) {
                              if (index == 1) throw std::runtime_error("one");
                              return index % 2 == 0;
                          })
                          .name("even/odd");
    kept.lookup(kept.count().name("counts"), [](std::uint64_t, std::optional<std::uint64_t> count) { return *count; })
        .name("found")
        .write(folder.path("out.jsonl"), Formats{});
    const Summary summary = job.run({.shards = 2, .on_error = OnError::reject, .rejects = folder.path("rejects")});

    std::map<std::string, std::vector<std::uint64_t>> counted;
    for (const StepMetrics& step : summary.steps)
        counted[step.name] = {step.records_in, step.records_out, step.bad, step.state.value_or(StateMetrics()).keys};
    using Counts = std::vector<std::uint64_t>;
    EXPECT_EQ(counted["generate"], (Counts{1000, 1000, 0, 0}));
    EXPECT_EQ(counted["even/odd"], (Counts{1000, 500, 1, 0}));
    EXPECT_EQ(counted["counts"], (Counts{500, 500, 0, 5}));
    EXPECT_EQ(counted["found"], (Counts{1000, 500, 0, 5}));
    EXPECT_EQ(counted["write"], (Counts{500, 500, 0, 0}));
    EXPECT_EQ(summary.steps.size(), 5U);
    EXPECT_TRUE(has(folder.read("rejects").value_or(""), R"("step":"even/odd")"));
}

TEST(Permissions, StateAndRejectsAreForTheirOwnerOnly) {
    namespace fs = std::filesystem;
    const ScratchFolder folder;
    const mode_t before = umask(0);
    count_into<std::int64_t>(folder, false);
    const Job job{"rejecting"};
    job.generate(1, [](std::uint64_t index) { return index; }).for_each([](std::uint64_t) { throw Error("bad"); });
    job.run({.shards = 1, .on_error = OnError::reject, .rejects = folder.path("rejects")});
    umask(before);

    std::map<std::string, int> extensions;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.path())) {
        EXPECT_EQ(entry.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << entry.path();
        ++extensions[entry.path().extension()];
    }
    EXPECT_GT(extensions[".sst"], 0);
    EXPECT_TRUE(folder.read("rejects"));
}

TEST(Resuming, StateSurvivesANewStatelessOperatorButNotANewType) {
    const ScratchFolder folder;
    EXPECT_FALSE(count_into<std::int64_t>(folder, false).resumed);
    EXPECT_TRUE(count_into<std::int64_t>(folder, true).resumed);
    const std::string error = error_of([&] { count_into<double>(folder, true); });
    EXPECT_TRUE(has(error, "for_each_with_state")) << error;
}

}  // namespace
}  // namespace keyline::testing
