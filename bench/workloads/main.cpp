#include "pace.hpp"
#include "records.hpp"

#include <keyline/keyline.hpp>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace {

namespace kl = keyline;
using namespace keyline::bench;
using namespace std::chrono_literals;

constexpr const char* usage =
    "usage: workloads JOB RECORDS KEYS [--shards N] [--memory BYTES] [--state FOLDER] [--rate N]";

/// What one shard's sink has seen, on a cache line of its own.
struct alignas(64) Tally {
    std::uint64_t outputs = 0;
    std::uint64_t checksum = 0;
};

struct Workload {
    kl::Job job;
    std::uint64_t records = 0;
    std::uint64_t keys = 0;
    std::vector<Tally> tallies = std::vector<Tally>(kl::most_shards);
    std::optional<Pace> pace;
    /// What the main thread does while the job runs.
    std::function<void()> push = [] {};

    auto sink() {
        return [tallies = tallies.data()](std::uint64_t key, std::uint64_t result) {
            Tally& tally = tallies[kl::this_shard()];
            tally.outputs += 1;
            tally.checksum += checksum_term(key, result);
        };
    }
    auto window_sink() {
        return
            [sink = sink()](std::uint64_t key, const kl::Windowed<std::uint64_t>& result) { sink(key, result.value); };
    }

    template <class Keys>
    auto keyed_values() const {
        return job.generate(records, [key_of = Keys(keys)](std::uint64_t index) {
            const Record record = keyed_record(key_of(index));
            return kl::KeyValue{record.key, record.value};
        });
    }

    auto timed_values() const {
        struct Timed {
            std::uint64_t value;
            std::chrono::microseconds time;
        };
        return job
            .generate(records,
                      [key_of = UniformKeys(keys)](std::uint64_t index) {
                          const Record record = indexed_record(key_of(index), index);
                          return kl::KeyValue{
                              record.key, Timed{record.value, std::chrono::microseconds(event_microseconds(index))}};
                      })
            .with_time([](const Timed& timed) { return timed.time; }, 0s);
    }
};

void chain(Workload& work) {
    work.job
        .generate(work.records, [key_of = UniformKeys(work.keys)](
                                    std::uint64_t index) { return indexed_record(key_of(index), index); })
        .map([](Record record) { return Record{record.key, record.value * 3 + 1}; })
        .filter([](const Record& record) { return record.value % 2 == 0; })
        .map([](Record record) { return Record{record.key, record.value + record.key}; })
        .for_each([sink = work.sink()](const Record& record) { sink(record.key, record.value); });
}

void running_sum(Workload& work) {
    work.keyed_values<UniformKeys>()
        .map_with_state(std::uint64_t{0}, [](std::uint64_t value, std::uint64_t& sum) { return sum += value; })
        .for_each(work.sink());
}

using Paced = kl::KeyValue<std::uint64_t, std::uint64_t>;

Paced paced_record(const UniformKeys& key_of, std::uint64_t index) {
    return {key_of(index), Pace::value_of(key_of(index), index)};
}

void sum_in_time(Workload& work, const kl::Stream<std::uint64_t, std::uint64_t>& records) {
    if (!work.pace) throw kl::Error("this job needs --rate");
    records
        .map_with_state(std::uint64_t{0},
                        [](std::uint64_t value, std::uint64_t& sum) { return sum = Pace::add(sum, value); })
        .for_each([&pace = *work.pace, sink = work.sink()](std::uint64_t key, std::uint64_t sum) {
            sink(key, pace.arrive(sum));
        });
}

void paced_sum(Workload& work) {
    const auto make = [&work](std::uint64_t from, kl::Outlet<Paced, std::uint64_t>& out) -> kl::Task<> {
        const UniformKeys key_of(work.keys);
        Pace& pace = *work.pace;
        pace.start();
        for (std::uint64_t index = from; index < work.records;) {
            const Pace::Clock::time_point now = Pace::Clock::now();
            for (; index < work.records && pace.due(index) <= now; ++index) {
                out.emit(paced_record(key_of, index), index + 1);
                if (index % 256 == 0) co_await out.room();
            }
            const auto early = std::chrono::ceil<kl::Duration>(pace.due(index) - Pace::Clock::now());
            co_await kl::sleep_for(early);
        }
    };
    sum_in_time(work, work.job.source(std::uint64_t{0}, make));
}

void pushed_sum(Workload& work) {
    const auto input = work.job.input<std::uint64_t, std::uint64_t>();
    sum_in_time(work, input);
    work.push = [&work, input] {
        const UniformKeys key_of(work.keys);
        work.pace->start();
        for (std::uint64_t index = 0; index < work.records; ++index) {
            const Paced record = paced_record(key_of, index);
            while (Pace::Clock::now() < work.pace->due(index)) {
            }
            input.push(record.key, record.value);
        }
        input.close();
    };
}

void tumbling_count(Workload& work) {
    work.timed_values().window(kl::tumbling(10s)).count().for_each(work.window_sink());
}

void hopping_sum(Workload& work) {
    work.timed_values()
        .window(kl::hopping(60s, 1s))
        .fold(
            std::uint64_t{0}, [](std::uint64_t sum, const auto& timed) { return sum + timed.value; },
            kl::commutative(std::plus{}))
        .for_each(work.window_sink());
}

template <class Keys>
void large_state(Workload& work) {
    using State = std::array<std::uint64_t, 8>;
    work.keyed_values<Keys>()
        .map_with_state(State{},
                        [](std::uint64_t value, State& state) {
                            state[0] += 1;
                            state[1 + state[0] % 7] += value;
                            std::uint64_t sum = 0;
                            for (const std::uint64_t word : state) sum += word;
                            return sum;
                        })
        .for_each(work.sink());
}

void build(const std::string& name, Workload& work) {
    if (name == "chain") return chain(work);
    if (name == "running-sum") return running_sum(work);
    if (name == "paced-sum") return paced_sum(work);
    if (name == "pushed-sum") return pushed_sum(work);
    if (name == "tumbling-count") return tumbling_count(work);
    if (name == "hopping-sum") return hopping_sum(work);
    if (name == "large-state") return large_state<UniformKeys>(work);
    if (name == "large-state-zipf") return large_state<ZipfKeys>(work);
    throw kl::Error("there is no job named " + name);
}

kl::RunOptions read_options(const std::vector<std::string>& arguments, Workload& work) {
    kl::RunOptions options;
    for (std::size_t i = 3; i < arguments.size(); i += 2) {
        const std::string& value = arguments[i + 1];
        if (arguments[i] == "--shards")
            options.shards = std::stoul(value);
        else if (arguments[i] == "--memory")
            options.memory_bytes = std::stoull(value);
        else if (arguments[i] == "--state")
            options.state_dir = value;
        else if (arguments[i] == "--rate")
            work.pace.emplace(work.records, std::stoull(value));
        else
            throw kl::Error(usage);
    }
    return options;
}

}  // namespace

int main(int count, char** words) try {
    const std::vector<std::string> arguments(words + 1, words + count);
    if (arguments.size() < 3 || arguments.size() % 2 == 0) throw kl::Error(usage);
    Workload work{kl::Job(arguments[0]), std::stoull(arguments[1]), std::stoull(arguments[2])};
    if (work.keys == 0) throw kl::Error("there must be at least one key");
    const kl::RunOptions options = read_options(arguments, work);
    build(arguments[0], work);

    const auto start = std::chrono::steady_clock::now();
    kl::RunningJob running = work.job.start(options);
    work.push();
    running.wait();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    Tally total;
    for (const Tally& tally : work.tallies) {
        total.outputs += tally.outputs;
        total.checksum += tally.checksum;
    }
    std::printf("{\"seconds\": %.6f, \"outputs\": %" PRIu64 ", \"checksum\": %" PRIu64 "%s}\n", elapsed.count(),
                total.outputs, total.checksum, work.pace ? work.pace->report().c_str() : "");
    return 0;
} catch (const std::exception& failure) {
    std::fprintf(stderr, "workloads: %s\n", failure.what());
    return 1;
}
