// Builds state far beyond the budget, stops, resumes, and then updates random keys, reading past the page cache.
#include "records.hpp"

#include <sys/resource.h>
#include <keyline/keyline.hpp>

#include <array>
#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <string>
#include <unordered_map>

namespace {

namespace kl = keyline;
using keyline::bench::splitmix64;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using namespace std::chrono_literals;

constexpr const char* usage = "usage: beyond_memory NEW_STATE_FOLDER KEYS UPDATES BUDGET_BYTES";

/// With its key, 128 bytes that do not compress.
struct State {
    std::uint64_t visits = 0;
    std::array<double, 15> filler{};
};

/// The first records make each key's state, and the rest visit random keys.
std::uint64_t key_of(std::uint64_t index, std::uint64_t keys) {
    return splitmix64(index < keys ? index : splitmix64(index) % keys);
}

/// The sum of the visit counts that the updates should see.
std::uint64_t plain_loop(std::uint64_t keys, std::uint64_t records) {
    std::unordered_map<std::uint64_t, std::uint64_t> visits;
    std::uint64_t sum = 0;
    for (std::uint64_t index = keys; index < records; ++index) sum += 1 + ++visits[key_of(index, keys)];
    return sum;
}

}  // namespace

int main(int count, char** words) try {
    if (count != 5) throw kl::Error(usage);
    const std::uint64_t keys = std::stoull(words[2]);
    const std::uint64_t updates = std::stoull(words[3]);
    const kl::RunOptions options{.memory_bytes = std::stoull(words[4]), .state_dir = words[1], .direct_io = true};

    std::atomic<std::uint64_t> sum = 0;
    std::atomic<Clock::time_point> first_update{};
    const kl::Job job("beyond-memory");
    job.generate(UINT64_MAX, [keys](std::uint64_t index) { return kl::KeyValue{key_of(index, keys), index}; })
        .map_with_state(State{},
                        [](std::uint64_t key, std::uint64_t, State& state) {
                            for (double& value : state.filler) value = static_cast<double>(key = splitmix64(key));
                            return ++state.visits;
                        })
        .for_each([&](std::uint64_t visits) {
            if (visits == 1) return;
            if (first_update.load() == Clock::time_point{}) first_update = Clock::now();
            sum += visits;
        });

    // A job that has finished cannot be resumed, so the source has no end, and each part is ended by a stop.
    const auto run_part = [&](std::uint64_t records) {
        kl::RunningJob running = job.start(options);
        while (running.metrics().records_in < records && !running.wait_for(1ms)) {
        }
        running.stop();
        return running.wait();
    };
    const kl::Summary building = run_part(keys);
    first_update = Clock::time_point{};
    const Clock::time_point restart = Clock::now();
    const kl::Summary updating = run_part(updates);

    rusage used{};
    getrusage(RUSAGE_SELF, &used);
    if (sum != plain_loop(keys, building.records_in + updating.records_in)) throw kl::Error("the result is wrong");
    std::printf(
        "right result; building: %.0f records/s; first output after a restart: %.3f s; updating: %.0f records/s "
        "(%" PRIu64 " records); peak memory: %ld MiB\n",
        static_cast<double>(building.records_in) / building.elapsed.count(),
        Seconds(first_update.load() - restart).count(),
        static_cast<double>(updating.records_in) / updating.elapsed.count(), updating.records_in,
        used.ru_maxrss / 1024);
    return 0;
} catch (const std::exception& failure) {
    std::fprintf(stderr, "beyond_memory: %s\n", failure.what());
    return 1;
}
