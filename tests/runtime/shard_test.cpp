#include "runtime/file.hpp"
#include "support/scratch_folder.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

namespace keyline::runtime {
namespace {

class Reactors : public ::testing::TestWithParam<const char*> {
protected:
    void SetUp() override {
        if (GetParam() == std::string("io_uring") && !make_uring_reactor())
            GTEST_SKIP() << "io_uring is forbidden here";
        setenv("KEYLINE_REACTOR", GetParam(), 1);
        shard.emplace(0, *platform);
    }

    /// Never spins, so that each wait is a sleep.
    void run(Task<> task) {
        shard->spawn(finish(std::move(task)));
        shard->run(is_done, Duration{});
        platform->end_offloads();
    }
    Task<> finish(Task<> task) {
        co_await task;
        is_done = true;
    }

    std::string make_pipe() {
        EXPECT_EQ(mkfifo(folder.path("pipe").c_str(), 0600), 0);
        return folder.path("pipe");
    }

    testing::ScratchFolder folder;
    std::unique_ptr<Platform> platform = make_real_platform();
    std::optional<Shard> shard;
    std::atomic<bool> is_done = false;
    std::atomic<bool> flag = false;
};

Task<> copy_stream(Shard& shard, const File& from, const File& to, const std::atomic<bool>& give_up) {
    std::string room(50'000, '\0');
    for (std::int64_t offset = 0;;) {
        const std::optional<std::size_t> size = co_await from.read_stream(shard, room, give_up);
        if (size.value_or(0) == 0) co_return;
        co_await to.write(shard, {room.data(), *size}, offset);
        offset += static_cast<std::int64_t>(*size);
    }
}

TEST_P(Reactors, CopyAPipeToAFile) {
    std::string text;
    for (int line = 0; line < 100'000; ++line) text += std::to_string(line) + "\n";
    const std::string pipe = make_pipe();
    const std::jthread writer([&] { std::ofstream(pipe) << text; });
    run(copy_stream(*shard, {platform->files(), pipe, Access::read},
                    {platform->files(), folder.path("copy"), Access::write}, flag));
    EXPECT_EQ(folder.read("copy"), text);
}

TEST_P(Reactors, GiveUpAReadThatWaits) {
    const std::string pipe = make_pipe();
    const int silent_writer = open(pipe.c_str(), O_RDWR);
    const std::jthread impatient([&] {
        while (!shard->is_asleep()) std::this_thread::yield();
        flag = true;
        shard->notify();
    });
    run(copy_stream(*shard, {platform->files(), pipe, Access::read},
                    {platform->files(), folder.path("copy"), Access::write}, flag));
    EXPECT_EQ(folder.read("copy"), "");
    close(silent_writer);
}

TEST_P(Reactors, ReportAFailedWriteWithItsCause) {
    const File full(platform->files(), "/dev/full", Access::write);
    try {
        run(full.write(*shard, "x", Transfer::stream));
        ADD_FAILURE();
    } catch (const Error& error) {
        EXPECT_STREQ(error.what(), "cannot write /dev/full: No space left on device");
    }
}

TEST_P(Reactors, EndMoreTransfersAtOnceThanAQueueHolds) {
    const int pipe = open(make_pipe().c_str(), O_RDWR);
    std::vector<Transfer*> ended;
    std::vector<Transfer> transfers(2000, {.kind = Transfer::Kind::writable, .descriptor = pipe, .ended = &ended});
    for (Transfer& transfer : transfers) shard->reactor().submit(transfer);
    while (ended.size() != transfers.size()) shard->reactor().poll();
    for (const Transfer& transfer : transfers) EXPECT_TRUE(transfer.done && transfer.result == 0);
    close(pipe);
}

Task<> hand_off_often(Shard& shard, int& count) {
    const std::function<void()> work = [&] { ++count; };
    for (int round = 0; round < 2000; ++round) co_await shard.offload(work);
}

TEST_P(Reactors, LoseNoWakeUp) {
    int count = 0;
    run(hand_off_often(*shard, count));
    EXPECT_EQ(count, 2000);
}

Task<> wait_in_vain(Shard& shard, Duration until) {
    const auto never = [] { return false; };
    co_await shard.until(never, until);
}

TEST_P(Reactors, WakeAtADeadline) {
    const Duration deadline = platform->steady_clock() + std::chrono::milliseconds(5);
    run(wait_in_vain(*shard, deadline));
    EXPECT_GE(platform->steady_clock(), deadline);
}

Task<int> one() { co_return 1; }

Task<> add_up(int& total) {
    for (int round = 0; round < 300'000; ++round) total += co_await one();
}

TEST_P(Reactors, RunLongChainsOfAwaitsThatEndAtOnce) {
    int total = 0;
    run(add_up(total));
    EXPECT_EQ(total, 300'000);
}

INSTANTIATE_TEST_SUITE_P(Both, Reactors, ::testing::Values("io_uring", "epoll"));

}  // namespace
}  // namespace keyline::runtime
