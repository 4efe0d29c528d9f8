#include "connector/net/address.hpp"
#include "library/switchboard.hpp"

#include <poll.h>
#include <sys/socket.h>

namespace keyline::testing {
namespace {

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
