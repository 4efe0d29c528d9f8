// Runs some more records of an endless job that makes the state of each key and then updates random ones, and stops.
#include "records.hpp"

#include <sys/resource.h>
#include <keyline/keyline.hpp>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

namespace kl = keyline;
using keyline::bench::splitmix64;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using namespace std::chrono_literals;

constexpr const char* usage = "usage: beyond_memory STATE_FOLDER KEYS RECORDS BUDGET_MIB direct|cached";

/// With its key, 128 bytes that do not compress.
struct State {
    std::uint64_t visits = 0;
    std::array<double, 15> filler{};
};

/// The first records make each key's state, and the rest visit random keys.
std::uint64_t key_of(std::uint64_t index, std::uint64_t keys) {
    return splitmix64(index < keys ? index : splitmix64(index) % keys);
}

/// The sum of the visit counts that the records from `begin` to `end` should see.
std::uint64_t plain_loop(std::uint64_t keys, std::uint64_t begin, std::uint64_t end) {
    std::unordered_map<std::uint64_t, std::uint64_t> updates;
    std::uint64_t sum = std::min(keys, end) - std::min(keys, begin);
    for (std::uint64_t index = keys; index < end; ++index) {
        const std::uint64_t visits = 1 + ++updates[key_of(index, keys)];
        sum += index >= begin ? visits : 0;
    }
    return sum;
}

struct alignas(64) Tally {
    Clock::time_point first_output = Clock::time_point::max();
    std::uint64_t first_index = UINT64_MAX;
    std::uint64_t visits = 0;
};

}  // namespace

int main(int count, char** words) try {
    if (count != 6) throw kl::Error(usage);
    const std::uint64_t keys = std::stoull(words[2]);
    const std::uint64_t records = std::stoull(words[3]);
    const kl::RunOptions options{.memory_bytes = std::stoull(words[4]) << 20,
                                 .state_dir = words[1],
                                 .direct_io = std::string(words[5]) == "direct"};

    std::vector<Tally> tallies(kl::most_shards);
    const kl::Job job("beyond-memory");
    job.generate(UINT64_MAX, [keys](std::uint64_t index) { return kl::KeyValue{key_of(index, keys), index}; })
        .map_with_state(State{},
                        [](std::uint64_t key, std::uint64_t index, State& state) {
                            for (double& value : state.filler) value = static_cast<double>(key = splitmix64(key));
                            return std::pair(index, ++state.visits);
                        })
        .for_each([&](const std::pair<std::uint64_t, std::uint64_t>& seen) {
            Tally& tally = tallies[kl::this_shard()];
            if (tally.visits == 0) tally = {Clock::now(), seen.first};
            tally.visits += seen.second;
        });

    // A job that has finished cannot be resumed, so the source has no end.
    const Clock::time_point start = Clock::now();
    kl::RunningJob running = job.start(options);
    while (running.metrics().records_in < records && !running.wait_for(1ms)) {
    }
    running.stop();
    const kl::Summary summary = running.wait();
    rusage used{};
    getrusage(RUSAGE_SELF, &used);

    Tally all;
    for (const Tally& tally : tallies) {
        all = {std::min(all.first_output, tally.first_output), std::min(all.first_index, tally.first_index),
               all.visits + tally.visits};
    }
    if (all.visits != plain_loop(keys, all.first_index, all.first_index + summary.records_in))
        throw kl::Error("the result is wrong");
    std::printf("%" PRIu64 " right results at %.0f a second; the first after %.3f s; peak memory %ld MiB\n",
                summary.records_in, static_cast<double>(summary.records_in) / summary.elapsed.count(),
                Seconds(all.first_output - start).count(), used.ru_maxrss / 1024);
    return 0;
} catch (const std::exception& failure) {
    std::fprintf(stderr, "beyond_memory: %s\n", failure.what());
    return 1;
}
