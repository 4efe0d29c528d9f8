#include "runtime/drivers.hpp"

#include "runtime/descriptor.hpp"

#include <gtest/gtest.h>
#include <sys/eventfd.h>

#include <array>
#include <set>
#include <thread>

namespace keyline::runtime {
namespace {

using namespace std::chrono_literals;

/// Each of three shards waits for a word from outside, by memory or through its reactor, and notes its thread.
class Gathering : public ::testing::TestWithParam<const char*> {
protected:
    struct Post {
        Descriptor bell{eventfd(0, 0), "make an event descriptor"};
        std::atomic<int> asked = 0;
        std::atomic<int> answered = 0;
        std::atomic<std::thread::id> thread;
    };

    void SetUp() override {
        setenv("KEYLINE_REACTOR", GetParam(), 1);
        shards.emplace(posts.size(), *platform);
        std::vector<Shard*> all;
        for (unsigned index = 0; index < posts.size(); ++index) {
            all.push_back(&(*shards)[index]);
            all.back()->spawn(answer(*all.back(), posts[index]));
        }
        drivers.emplace(all, is_over, [this] { end(); }, Duration{});
        for (Shard* shard : all) {
            threads.emplace_back([this, shard] {
                try {
                    drivers->run(shard->index());
                } catch (const Error&) {
                    ++failures;
                }
                shard->cancel_transfers();
            });
        }
    }
    void TearDown() override { end(); }

    void end() {
        is_over = true;
        shards->notify_all();
    }

    Task<> answer(Shard& shard, Post& post) {
        const auto is_asked = [&] { return post.asked != post.answered; };
        for (eventfd_t rings = 0;; ++post.answered) {
            Transfer rung{.descriptor = post.bell.get(), .data = reinterpret_cast<char*>(&rings), .size = sizeof rings};
            if (post.answered % 2 == 0) {
                co_await shard.until(is_asked);
            } else {
                co_await shard.perform(rung);
            }
            if (fails) throw Error("as planned");
            std::this_thread::sleep_for(work.load());
            post.thread = std::this_thread::get_id();
        }
    }

    /// Asks every shard until that many threads answer.
    bool comes_to(std::size_t count) {
        for (const auto end = std::chrono::steady_clock::now() + 60s; std::chrono::steady_clock::now() < end;) {
            std::set<std::thread::id> seen;
            for (unsigned index = 0; index < posts.size(); ++index) {
                Post& post = posts[index];
                post.asked++ % 2 == 0 ? (*shards)[index].notify() : void(eventfd_write(post.bell.get(), 1));
            }
            for (Post& post : posts) {
                while (post.answered != post.asked) std::this_thread::sleep_for(100us);
                seen.insert(post.thread);
            }
            if (seen.size() == count) return true;
            if (work.load() == 0ms) std::this_thread::sleep_for(2ms);
        }
        return false;
    }

    std::unique_ptr<Platform> platform = make_real_platform();
    std::array<Post, 3> posts;
    std::optional<Shards> shards;
    std::optional<Drivers> drivers;
    std::atomic<std::chrono::milliseconds> work{};
    std::atomic<bool> is_over = false;
    std::atomic<bool> fails = false;
    std::atomic<int> failures = 0;
    std::vector<std::jthread> threads;
};

TEST_P(Gathering, ShortStepsShareAThreadAndLongOnesDoNot) {
    for (int round = 0; round < 3; ++round) {
        work = 0ms;
        for (int look = 0; look < 10; ++look) ASSERT_TRUE(comes_to(1));
        work = 2ms;
        ASSERT_TRUE(comes_to(posts.size()));
    }
}

TEST_P(Gathering, AFailureInALentShardEndsEveryThread) {
    do {
        ASSERT_TRUE(comes_to(1));
    } while (posts[2].asked % 2 != 0);
    fails = true;
    ++posts[2].asked;
    (*shards)[2].notify();
    threads.clear();
    EXPECT_EQ(failures, 1);
}

INSTANTIATE_TEST_SUITE_P(Reactors, Gathering, ::testing::Values("io_uring", "epoll"));

}  // namespace
}  // namespace keyline::runtime
