#include "library/support.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace keyline::testing {
namespace {

struct Beat {
    std::string sensor;
    std::int64_t millis = 0;
};
KEYLINE_FIELDS(Beat, sensor, millis)

class LiveSources : public OnShards {
protected:
    /// Adds up the counts of each sensor's sessions as they close.
    void count_sessions(const Stream<NoKey, Beat>& beats) {
        beats.key_by(&Beat::sensor)
            .window(session(50ms))
            .count()
            .for_each([this](const Windowed<std::uint64_t>& count) { counted += count.value; });
    }

    void await_count(RunningJob& running, std::uint64_t count) const {
        const auto deadline = std::chrono::steady_clock::now() + 60s;
        while (counted < count && std::chrono::steady_clock::now() < deadline && !running.wait_for(1ms)) {
        }
        running.stop();
        EXPECT_EQ(running.wait().late, 0U);
        EXPECT_EQ(counted, count);
    }

    std::atomic<std::uint64_t> counted = 0;
};
INSTANTIATE_TEST_SUITE_P(Shards, LiveSources, shard_counts);

TEST_P(LiveSources, AFollowedFileIsReadThroughRotationAndFallsIdle) {
    const std::string path = folder.path("beats.jsonl");
    const auto time_of = [](const Beat& beat) { return std::chrono::milliseconds(beat.millis); };
    count_sessions(job.read<Beat>(Live{.address = path, .follow = true, .idle = 10ms}).with_time(time_of, 0s));
    RunningJob running = job.start({.shards = GetParam(), .state_dir = folder.path("state")});
    for (int hour = 0; hour < 20; ++hour) {
        std::ofstream(path) << R"({"sensor":"a","millis":)" << hour * 3'600'000 << "}\n";
        std::filesystem::rename(path, path + "-2026030" + std::to_string(100 + hour));
    }
    await_count(running, 20);
}

TEST_P(LiveSources, AKeyThatNeverComesAgainExpiresWithoutAMaxDelay) {
    const std::string path = folder.path("beats.jsonl");
    std::ofstream(path) << R"({"sensor":"gone","millis":0})" << '\n'
                        << R"({"sensor":"here","millis":100000000})" << '\n';
    job.read<Beat>(Live{.address = path, .follow = true})
        .with_time([](const Beat& beat) { return std::chrono::milliseconds(beat.millis); })
        .key_by(&Beat::sensor)
        .count(ttl(1h))
        .changes()
        .for_each([this](const Change<std::uint64_t>& change) { counted += change.new_value ? 0 : 1; });
    RunningJob running = job.start({.shards = GetParam(), .state_dir = folder.path("state")});
    await_count(running, 1);
}

TEST_P(LiveSources, OneJobSendsToAnotherWhoseWindowsCloseByTheClock) {
    // This holds a free port, and leaves the listening to the job.
    const int holder = socket(AF_INET, SOCK_STREAM, 0);
    const int yes = 1;
    setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    sockaddr_in bound{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
    socklen_t size = sizeof bound;
    ASSERT_EQ(bind(holder, reinterpret_cast<sockaddr*>(&bound), size), 0);
    getsockname(holder, reinterpret_cast<sockaddr*>(&bound), &size);
    const std::string address = "tcp://127.0.0.1:" + std::to_string(ntohs(bound.sin_port));

    count_sessions(job.read<Beat>(address));
    RunningJob running = job.start({.shards = GetParam()});
    const Job sender{"sender"};
    sender.generate(sale_count, [](std::uint64_t index) { return Beat{std::to_string(index % 7)}; }).write(address);
    EXPECT_EQ(sender.run({.shards = 2}).records_out, sale_count);
    await_count(running, sale_count);
    close(holder);

    EXPECT_TRUE(has(error_of([] { Job("exposed").read<Beat>("tcp://192.0.2.1:9000"); }), "not a loopback address"));
}

}  // namespace
}  // namespace keyline::testing
