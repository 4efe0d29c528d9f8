#include "connector/net/address.hpp"
#include "library/waiting.hpp"

#include <poll.h>
#include <sys/socket.h>

namespace keyline::testing {
namespace {

/// Counts the coroutines that are between their start and their destruction.
struct Census {
    struct Member {
        explicit Member(Census& whole) : census(whole) {
            const int now = ++census.alive;
            for (int most = census.peak; most < now && !census.peak.compare_exchange_weak(most, now);) {
            }
        }
        Member(const Member&) = delete;
        Member& operator=(const Member&) = delete;
        ~Member() { --census.alive; }

        Census& census;
    };

    std::atomic<int> alive = 0;
    std::atomic<int> peak = 0;
};

/// Keeps callbacks until a test calls them.
class Switchboard {
public:
    Task<Number> ask(Number number) {
        const Census::Member member(census);
        Completion<Number> answer;
        add(number, answer.callback());
        const Number result = co_await answer;
        co_return result;
    }
    auto asking() {
        return [this](Number number) { return ask(number); };
    }

    std::optional<Callback<Number>> take(Number number) {
        const std::lock_guard lock(mutex_);
        auto found = asked_.extract(number);
        return found ? std::optional(found.mapped()) : std::nullopt;
    }
    Callback<Number> wait_for(Number number) {
        std::optional<Callback<Number>> found;
        comes_true([&] { return found || (found = take(number)); });
        return found.value();
    }

    Census census;

private:
    void add(Number number, Callback<Number> callback) {
        const std::lock_guard lock(mutex_);
        asked_.insert_or_assign(number, std::move(callback));
    }

    std::mutex mutex_;
    std::map<Number, Callback<Number>> asked_;
};

class MapAsync : public OnShards {
protected:
    Stream<NoKey, Number> numbers(Number count) const { return job.generate(count, std::identity{}); }

    Switchboard board;
    Census& census = board.census;
};
INSTANTIATE_TEST_SUITE_P(Shards, MapAsync, shard_counts);

TEST_P(MapAsync, KeepsOrderAndItsBoundAndSetsKeys) {
    const auto call = [this](Number number) -> Task<KeyValue<Number, std::string>> {
        const Census::Member member(census);
        if (number % 3 != 0) co_await sleep_for(Duration(number * 7919 % 500));
        co_return KeyValue{number % 5, std::to_string(number)};
    };
    const auto out = collect(numbers(3'000).map_async(call, concurrency(40)));
    run();
    Entries<Number, std::string> expected;
    for (const Number number : numbers_below(3'000)) expected.emplace_back(number % 5, std::to_string(number));
    EXPECT_EQ(*out, expected);
    EXPECT_LE(census.peak, 40);
    EXPECT_EQ(census.alive, 0);
}

TEST_P(MapAsync, OverlapsATrickleAndGivesEachResultOnceTheEarlierOnesAreOut) {
    const auto input = job.input<NoKey, Number>();
    std::atomic<Number> out = 0;
    input.map_async(board.asking(), concurrency(8)).gather().for_each([&](Number n) { EXPECT_EQ(n, out++); });
    RunningJob running = job.start({.shards = GetParam()});
    std::vector<Callback<Number>> calls;
    for (const Number number : numbers_below(8)) {
        input.push(number);
        calls.push_back(board.wait_for(number));
    }
    input.push(8);
    for (const Number number : {2, 1, 4}) calls[number](number);
    calls.push_back(board.wait_for(8));
    EXPECT_EQ(out, 0U);
    calls[0](0);
    EXPECT_TRUE(comes_true([&] { return out == 3; }));
    for (const Number number : numbers_below(9)) calls[number](number < 3 ? 99 : number);
    input.close();
    EXPECT_EQ(running.wait().records_out, 9U);
    EXPECT_EQ(census.peak, 8);
}

TEST_P(MapAsync, AThrowAFailedCallbackAndADroppedOneAreBadRecords) {
    const auto out = collect(numbers(600).map_async([](Number number) -> Task<Number> {
        Completion<> done;
        if (number == 100) done.callback().fail("refused");
        if (number == 200) done.callback();
        if (number == 100 || number == 200 || number == 300) co_await done;
        co_await sleep_for(10us);
        if (number == 400) throw std::runtime_error("thrown");
        co_return number;
    }));
    EXPECT_EQ(run_rejecting().bad, 4U);
    std::vector<Number> expected = numbers_below(600);
    std::erase_if(expected, [](Number number) { return number % 100 == 0 && number % 500 != 0; });
    EXPECT_EQ(*out, expected);
    for (const char* reason : {"refused", "without being called", "hand out its callback()", "thrown"})
        EXPECT_TRUE(has(*folder.read("rejects.jsonl"), reason)) << reason;
}

TEST_P(MapAsync, AFailureDoesNotWaitForLaterCalls) {
    for (const bool is_downstream : {false, true}) {
        const Job failing{"failing"};
        const auto call = [this, is_downstream](Number number) -> Task<Number> {
            const Census::Member member(census);
            co_await sleep_for(number > 300 ? Duration(1h) : Duration(100));
            if (number == 300 && !is_downstream) throw std::runtime_error("bad number");
            co_return number;
        };
        // With fewer at once, the calls of a shard that is ahead could leave none for record 300.
        failing.generate(5'000, std::identity{})
            .map_async(call, concurrency(5'000))
            .gather()
            .for_each([](Number number) {
                if (number == 300) throw std::runtime_error("bad number");
            });
        const std::string error = error_of([&] { failing.run({.shards = GetParam()}); });
        EXPECT_TRUE(has(error, "record 300") && has(error, "bad number")) << error;
        EXPECT_EQ(census.alive, 0);
    }
}

TEST_P(MapAsync, AStopDestroysCallsThatOutlastItsGraceAndTheNextRunMakesThemAgain) {
    const auto out = collect(numbers(3).map_async(board.asking()));
    const RunOptions options{.shards = GetParam(), .state_dir = folder.path("state"), .stop_grace = 20ms};
    RunningJob running = job.start(options);
    const std::vector late{board.wait_for(0), board.wait_for(1), board.wait_for(2)};
    running.stop();
    const Summary summary = running.wait();
    EXPECT_TRUE(summary.stopped && has(summary.warnings.at(0), "stop_grace"));
    EXPECT_EQ(census.alive, 0);
    late[0](7);

    running = job.start(options);
    late[1](7);
    for (const Number number : numbers_below(3)) board.wait_for(number)(number);
    EXPECT_FALSE(running.wait().stopped);
    EXPECT_EQ(*out, numbers_below(3));
}

TEST_P(MapAsync, AStopGivesBackThePushedRecordsWhoseCallsHangAndKeepsAllOthers) {
    constexpr Number count = 900;
    const auto input = job.input<Number, std::string>();
    std::atomic<bool> hangs = true;
    const auto call = [&](Number key, std::string text) -> Task<Number> {
        const Census::Member member(census);
        if (hangs && key % 3 == 1) co_await sleep_for(1h);
        co_return text.size();
    };
    // There are more calls that hang than permits, so the last records are never called.
    const auto sizes = input.map_async(call, concurrency(50)).reduce(std::plus{});
    const RunOptions options{.shards = GetParam(),
                             .state_dir = folder.path("state"),
                             .rejects = folder.path("rejects.jsonl"),
                             .stop_grace = 20ms};
    const auto text_of = [](Number key) { return std::string(20 + key, 'x'); };
    for (const Number key : numbers_below(count)) input.push(key, text_of(key));
    RunningJob running = job.start(options);
    running.stop();
    std::vector<KeyValue<Number, std::string>> unanswered;
    try {
        running.wait();
    } catch (const Unanswered& error) {
        unanswered = error.records<Number, std::string>();
        EXPECT_EQ(error.size(), unanswered.size());
        EXPECT_TRUE((error.records<NoKey, std::string>().empty()));
    }
    EXPECT_EQ(census.alive, 0);
    EXPECT_EQ(running.metrics().bad, unanswered.size());
    std::vector<KeyValue<Number, std::string>> missing;
    for (const Number key : numbers_below(count)) {
        if (!running.get(sizes, key)) missing.push_back({key, text_of(key)});
    }
    EXPECT_EQ(unanswered, missing);
    EXPECT_TRUE(missing.size() >= count / 3 && missing.size() < count) << missing.size();

    hangs = false;
    running = job.start(options);
    for (const auto& [key, text] : unanswered) input.push(key, text);
    input.close();
    EXPECT_TRUE(running.wait().resumed);
    for (const Number key : numbers_below(count)) ASSERT_EQ(running.get(sizes, key), text_of(key).size());
}

TEST_P(MapAsync, AStopWithoutStateKeepsTheOutputOfTheOthersAndTellsACaller) {
    const auto service = job.serve<Number>(
        [this](const Requests<Number>& requests) { return requests.entries().map_async(board.asking()); },
        {.timeout = 100ms});
    const auto input = job.input<NoKey, Number>();
    input.map_async(board.asking()).write(folder.path("out.jsonl"));
    RunningJob running = job.start({.shards = GetParam(), .rejects = folder.path("rejects.jsonl"), .stop_grace = 20ms});
    std::future<Number> response = service.call(7);
    input.push(0);
    input.push(1);
    const std::vector hanging{board.wait_for(7), board.wait_for(0)};
    board.wait_for(1)(11);
    running.stop();
    EXPECT_TRUE(has(error_of([&] { running.wait(); }), "for 2 of its records"));
    EXPECT_EQ(folder.read("out.jsonl"), "11\n");
    try {
        response.get();
        ADD_FAILURE();
    } catch (const CallError& error) {
        EXPECT_GE(error.cause(), CallError::Cause::timed_out);
    }
}

TEST_P(MapAsync, ACheckpointCoversAllThatWasPushedBeforeIt) {
    constexpr Number count = 3'000;
    const auto input = job.input<NoKey, Number>();
    const auto slow = [](Number number) -> Task<Number> {
        co_await sleep_for(100us);
        co_return number;
    };
    const auto repeating = input.map_async(slow).weaken<Delivery::at_least_once>();
    const auto greatest = repeating.reduce(idempotent([](Number one, Number other) { return std::max(one, other); }));
    const auto seen = repeating.assume_exactly_once("nothing is pushed twice").count();
    for (const Number number : numbers_below(count)) input.push(number);
    RunningJob running = job.start({.shards = GetParam(), .state_dir = folder.path("state")});
    running.checkpoint();
    EXPECT_EQ(running.get(seen), count);
    EXPECT_EQ(running.get(greatest), count - 1);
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

/// Sends back whatever its one client sends.
class EchoServer {
public:
    connector::net::Address address{"127.0.0.1"};

private:
    void serve() const {
        pollfd waiting{listener_.get(), POLLIN, 0};
        poll(&waiting, 1, 30'000);
        const runtime::Descriptor client(accept(listener_.get(), nullptr, nullptr), "accept");
        std::array<char, 65536> block{};
        for (ssize_t size = 0; (size = read(client.get(), block.data(), block.size())) > 0;)
            send(client.get(), block.data(), size, MSG_NOSIGNAL);
    }

    runtime::Descriptor listener_ = connector::net::listen_at(address);
    std::jthread thread_{[this] { serve(); }};
};

Task<std::string> converse(std::string host, std::uint16_t port) {
    Socket socket = co_await connect(host, port);
    const std::optional<std::optional<std::string>> early = co_await with_timeout(socket.read_line(), 2ms);
    const std::string long_line(20'000, 'x');
    co_await socket.write("one\r\n" + long_line + "\nrest");
    const std::optional<std::string> first = co_await socket.read_line();
    const std::optional<std::string> second = co_await socket.read_line();
    shutdown(socket.descriptor(), SHUT_WR);
    std::string rest(1, ' ');
    co_await socket.read(rest);
    const std::optional<std::string> last = co_await socket.read_line();
    const std::optional<std::string> none = co_await socket.read_line();
    co_return early || none || second != long_line ? "wrong" : first.value() + " " + rest + " " + last.value();
}

TEST(Tasks, TalkOverSocketsOnEitherReactor) {
    for (const auto& [reactor, host] : {std::pair("epoll", "localhost"), std::pair("", "127.0.0.1")}) {
        const char* const chosen = std::getenv("KEYLINE_REACTOR");
        const std::string before = chosen != nullptr ? chosen : "";
        setenv("KEYLINE_REACTOR", reactor, 1);
        const Job job{"echo"};
        std::optional<EchoServer> server(std::in_place);
        const auto talk = [name = host](std::uint16_t port) { return converse(name, port); };
        const auto out = collect(job.from_range({server->address.port}).map_async(talk));
        job.run({.shards = 2});
        EXPECT_EQ(*out, std::vector<std::string>{"one r est"});
        server.reset();
        EXPECT_TRUE(has(error_of([&] { job.run({.shards = 1}); }), "cannot connect to " + std::string(host)));
        setenv("KEYLINE_REACTOR", before.c_str(), 1);
    }
}

TEST(Tasks, AWriteWaitsForItsReader) {
    std::array<int, 2> ends{};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    constexpr std::size_t bytes = 4 << 20;
    const Job job{"pair"};
    const auto out = collect(job.from_range(ends).map_async([ends](int end) -> Task<std::size_t> {
        Socket socket(end);
        std::string block(bytes, 'x');
        std::size_t total = 0;
        if (end == ends[0]) co_await socket.write(block);
        for (std::size_t size = 1; end == ends[1] && size != 0; total += size) size = co_await socket.read(block);
        co_return total;
    }));
    job.run({.shards = 1});
    EXPECT_EQ(*out, (std::vector<std::size_t>{0, bytes}));
}

TEST(SimulatedTasks, SleepByTheSimulatorsClockAndTimeOut) {
    const Job job{"sleeps"};
    const auto input = job.input<NoKey, int>();
    Simulator simulator{job, 1};
    const auto& out = simulator.watch(input.map_async([](int seconds) -> Task<int> {
        co_await sleep_for(1s);
        const bool ended = co_await with_timeout(sleep_for(std::chrono::seconds(seconds)), 10s);
        co_return ended ? seconds : -1;
    }));
    for (const int seconds : {2, 1, 60}) input.push(seconds);
    simulator.advance(2'999ms);
    EXPECT_TRUE(out.empty());
    simulator.advance(1ms);
    EXPECT_EQ(out, (std::vector{2, 1}));
    simulator.finish();
    EXPECT_EQ(out, (std::vector{2, 1, -1}));
}

TEST(SimulatedTasks, AreCalledBackByTheTestOrByAnotherThread) {
    Switchboard board;
    const Job job{"callbacks"};
    Simulator simulator{job, 2};
    const auto& out = simulator.watch(job.generate(2, std::identity{}).map_async(board.asking()));
    simulator.run();
    board.take(0).value()(10);
    simulator.run();
    EXPECT_EQ(out, std::vector<Number>{10});
    const std::jthread other([&] { board.wait_for(1)(11); });
    simulator.finish();
    EXPECT_EQ(out, (std::vector<Number>{10, 11}));
}

Task<> count_from(Number next, Outlet<Number, Number>& out, Number end, Duration pause) {
    for (; next < end; ++next) {
        out.emit(next, next + 1);
        if (next % 50 == 0) co_await sleep_for(pause);
        co_await out.room();
    }
}

TEST(SimulatedTasks, ASourceAndCallsAmongWindowsGiveThePlainLoopsAnswerThroughCrashes) {
    constexpr Number count = 600;
    std::map<std::pair<Number, Number>, Number> sums;  // By window and key.
    for (const Number number : numbers_below(count)) sums[{number / 20, number % 7}] += number % 11 == 0 ? 0 : number;
    std::vector<Number> expected;
    expected.reserve(sums.size());
    for (const auto& [place, sum] : sums) expected.push_back(sum);

    const auto delayed = [](Number number) -> Task<Number> {
        co_await sleep_for(Duration(number * 37 % 5 * 100));
        co_return number;
    };
    for (std::uint64_t seed = 0; seed < 12; ++seed) {
        const Job job{"all"};
        const auto source = [](Number next, Outlet<Number, Number>& out) { return count_from(next, out, count, 1ms); };
        Simulator simulator{job, seed};
        const auto& out = simulator.watch(job.source(0, source)
                                              .map_async(delayed, concurrency(1 + seed * 9))
                                              .with_time([](Number number) { return Duration(number); }, 0us)
                                              .key_by([](Number number) { return number % 7; })
                                              .map_with_state(0, [](Number n, int&) { return n % 11 == 0 ? 0 : n; })
                                              .map_async(delayed)
                                              .window(tumbling(20us))
                                              .reduce(std::plus{})
                                              .map(&Windowed<Number>::value)
                                              .map_async(delayed));
        for (int crashes = 0; crashes < 4; ++crashes) {
            simulator.advance(3ms);
            simulator.crash();
        }
        simulator.finish();
        std::vector<Number> values;
        for (const auto& record : out) values.push_back(record.value);
        ASSERT_EQ(values, expected) << seed;
    }
}

class FromCoroutine : public OnShards {};
INSTANTIATE_TEST_SUITE_P(Shards, FromCoroutine, shard_counts);

TEST_P(FromCoroutine, AnEndlessSourceIsHeldBackAndGoesOnWhereItWasStopped) {
    std::atomic<Number> emitted = 0;
    std::atomic<Number> seen = 0;
    Switchboard board;
    const auto source = [&](Number next, Outlet<Number, Number>& out) -> Task<> {
        for (;; emitted = ++next) {
            out.emit(next, next + 1);
            co_await out.room();
        }
    };
    const auto gate = [&](Number number) -> Task<Number> {
        if (number == 0) co_await board.ask(number);
        co_return number;
    };
    job.source(0, source, endless).map_async(gate).gather().for_each([&](Number n) { ASSERT_EQ(n, seen++); });
    const RunOptions options{.shards = GetParam(), .state_dir = folder.path("state"), .stop_grace = 1min};
    RunningJob running = job.start(options);
    const Callback<Number> first = board.wait_for(0);
    for (Number before = UINT64_MAX; std::exchange(before, emitted) != emitted;) std::this_thread::sleep_for(50ms);
    EXPECT_LT(emitted, 100'000U);
    first(0);
    for (int runs = 0; runs < 2; ++runs) {
        if (runs != 0) running = job.start(options);
        ASSERT_TRUE(comes_true([&, enough = emitted + 1'000] { return seen > enough; }));
        running.stop();
        EXPECT_TRUE(running.wait().warnings.empty());
    }
}

TEST_P(FromCoroutine, ARecordComesOutAtOnceAndAThrowFailsTheJob) {
    Switchboard board;
    std::atomic<bool> is_out = false;
    const auto source = [&](const std::string&, Outlet<KeyValue<int, std::string>, std::string>& out) -> Task<> {
        out.emit({1, "one"}, "second page");
        co_await board.ask(0);
    };
    job.source("", source).name("pages").for_each([&](int, const std::string&) { is_out = true; });
    RunningJob running = job.start({.shards = GetParam()});
    EXPECT_TRUE(comes_true([&] { return is_out.load(); }));
    board.wait_for(0).fail("no such page");
    EXPECT_EQ(error_of([&] { running.wait(); }), "in the source \"pages\": no such page");
}

std::size_t entries_in(const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), std::filesystem::directory_iterator());
}

TEST(Embedding, JobsThatRunTogetherAndStopLeaveNoThreadDescriptorOrCoroutine) {
    constexpr int pushers = 3;
    static constexpr Number each = 200;
    const auto run_one = [](Census& census) {
        const ScratchFolder folder;
        const Job job{"same name"};
        const auto input = job.input<int, Number>();
        const auto in_order = input.fold(Number{0}, [](Number next, Number n) { return n == next ? n + 1 : next; });
        const auto listen = [&census](int, Outlet<int, int>&) -> Task<> {
            const Census::Member member(census);
            std::array<int, 2> ends{};
            socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
            std::array<Socket, 2> sockets{Socket(ends[0]), Socket(ends[1])};
            co_await sockets[0].read_line();
        };
        job.source(0, listen, endless).for_each([](int) {});
        RunningJob running = job.start({.shards = 2, .state_dir = folder.path("state")});
        std::vector<std::jthread> threads;
        threads.reserve(pushers);
        for (int key = 0; key < pushers; ++key) {
            threads.emplace_back([&input, key] {
                for (const Number number : numbers_below(each)) input.push(key, number);
            });
        }
        threads.clear();
        running.stop();
        running.wait();
        for (int key = 0; key < pushers; ++key) EXPECT_EQ(running.get(in_order, key), each);
    };
    Census census;
    const auto run_several = [&] {
        std::array<std::jthread, 3> jobs;
        for (std::jthread& thread : jobs) thread = std::jthread(run_one, std::ref(census));
    };
    run_several();  // RocksDB starts threads that all of its users share.
    const auto held = [] { return entries_in("/proc/self/fd") + entries_in("/proc/self/task"); };
    const std::size_t before = held();
    for (int round = 0; round < 4; ++round) run_several();
    EXPECT_TRUE(comes_true([&] { return held() <= before; })) << held() << " against " << before;
    EXPECT_EQ(census.alive, 0);
    EXPECT_GE(census.peak, 1);
}

}  // namespace
}  // namespace keyline::testing
