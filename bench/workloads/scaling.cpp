// Estimates how jobs would scale on more cores than there are. One thread steps all shards, always the one whose own
// clock is furthest behind, and moves that clock on by the time that the step took.
#include "io/run/launch.hpp"
#include "records.hpp"
#include "state/store.hpp"

#include <fmt/core.h>
#include <keyline/keyline.hpp>

#include <numeric>

namespace {

namespace kl = keyline;
using namespace keyline::bench;
using namespace std::chrono_literals;
using Word = std::uint64_t;
using Time = std::chrono::duration<double, std::micro>;

/// What the sender pays for the cache lines of a message, which one thread does not have to move.
constexpr Time message_cost{1};
/// A shard that has been idle for longer has gone to sleep.
constexpr Time spin_time{100};
constexpr Time wake_cost{20};

/// The cores of a machine that we do not have.
class Machine final : public kl::runtime::Platform {
public:
    Machine(const kl::Job& job, unsigned shards) {
        const kl::RunOptions options{.shards = shards, .memory_bytes = std::size_t{shards} << 30};
        launch_.emplace(kl::detail::Internals::plan(job)->start(), options, kl::Budget(options.memory_bytes, shards),
                        *this, kl::state::open_rocks_store);
    }

    kl::runtime::FileSystem& files() override { return kl::runtime::real_file_system(); }
    std::unique_ptr<kl::runtime::Reactor> make_reactor() override {
        auto core = std::make_unique<Core>();
        cores_.push_back(core.get());
        return core;
    }
    kl::Micros wall_clock() override { return 0; }
    kl::runtime::Duration steady_clock() override { return {}; }
    void offload(std::function<void()> work, kl::runtime::Work /*kind*/) override { work(); }
    void end_offloads() noexcept override {}

    /// Until the job ends or waits for input.
    void run() {
        while (!launch_->execution().is_over()) {
            const auto next = std::ranges::min_element(
                cores_, {}, [](const Core* core) { return core->is_awake ? core->clock : Time::max(); });
            if (!(*next)->is_awake) return;
            step(**next, launch_->execution().shards()[next - cores_.begin()]);
        }
    }

    Word messages() {
        Word sent = 0;
        for (const kl::dataflow::Channel& channel : launch_->execution().channels())
            sent += channel.is_local() ? 0 : channel.messages_sent();
        return sent;
    }
    Time elapsed() const { return std::ranges::max(cores_, {}, &Core::clock)->clock; }
    /// Of the shard that has the sinks and the settler.
    Time work_of_first() const { return cores_.front()->work; }

    Word wake_ups = 0;
    Time work{};

private:
    struct Core final : kl::runtime::Reactor {
        void submit(kl::runtime::Transfer& /*transfer*/) override { throw kl::Error("these jobs use no files"); }
        void poll() override {}
        void sleep(std::optional<kl::runtime::Duration> /*at_most*/) override {}
        void wake() noexcept override { is_called = is_awake = true; }
        void cancel(kl::runtime::Transfer& /*transfer*/) noexcept override {}
        void cancel_all() noexcept override {}

        Time clock{};
        Time work{};
        bool is_awake = true;
        bool is_called = false;
    };

    void step(Core& core, kl::runtime::Shard& shard) {
        const Word sent = messages();
        const auto start = std::chrono::steady_clock::now();
        if (!shard.step()) {
            shard.fall_asleep();
            core.is_awake = shard.step();
        }
        const Time took = std::chrono::steady_clock::now() - start;
        const Time cost = took + message_cost * static_cast<double>(messages() - sent);
        work += took;
        core.work += cost;
        core.clock += cost;
        for (Core* other : cores_) {
            if (!std::exchange(other->is_called, false)) continue;
            const bool has_slept = core.clock - other->clock > spin_time;
            wake_ups += has_slept ? 1 : 0;
            other->clock = std::max(other->clock, core.clock + (has_slept ? wake_cost : Time{}));
        }
    }

    std::vector<Core*> cores_;
    std::optional<kl::io::Launch> launch_;
};

using Stream = kl::Stream<Word, Word>;

Stream summed(const Stream& records) {
    return records.map_with_state(Word{0}, [](Word value, Word& sum) { return sum += value; });
}

void drain(const Stream& records) {
    records.for_each([](Word /*sum*/) {});
}

const std::pair<const char*, void (*)(const Stream&)> shapes[] = {
    {"one exchange", [](const Stream& records) { drain(summed(records)); }},
    {"two exchanges",
     [](const Stream& records) {
         drain(summed(summed(records).key_by([](Word key, Word sum) { return splitmix64(key + sum) % 1'000'000; })));
     }},
    {"all output in order", [](const Stream& records) { drain(summed(records).gather()); }},
};

/// Decoding a line of JSON takes about as long.
kl::KeyValue<Word, Word> record_at(Word index) {
    Word bits = index;
    for (int round = 0; round < 40; ++round) bits = splitmix64(bits);
    return {bits % 1'000'000, index % 1000};
}

void measure(const char* name, void (*build)(const Stream&), unsigned shards, Word records, Time& alone) {
    const kl::Job loaded{"loaded"};
    build(loaded.generate(records, record_at));
    Machine full(loaded, shards);
    full.run();
    if (shards == 1) alone = full.elapsed();

    constexpr Word drops = 200;
    const kl::Job trickling{"trickling"};
    const auto input = trickling.input<Word, Word>();
    build(input);
    Machine idle(trickling, shards);
    idle.run();
    idle.work = {};
    for (Word index = 0; index < drops; ++index) {
        input.push(record_at(index % 10).key, 1);
        idle.run();
    }
    const auto per_thousand = [&](Word count) {
        return 1000 * static_cast<double>(count) / static_cast<double>(records);
    };
    fmt::print("| {} | {} | {:.1f} | {:.2f} | {:.1f} | {:.1f} | {:.0f} | {:.1f} |\n", name, shards,
               per_thousand(full.messages()), per_thousand(full.wake_ups),
               1000 * full.work_of_first().count() / static_cast<double>(records), alone / full.elapsed(),
               static_cast<double>(idle.messages()) / drops, idle.work.count() / drops);
}

}  // namespace

int main(int count, char** words) try {
    const Word records = count > 1 ? std::stoull(words[1]) : 20'000'000;
    const kl::Buffer::Recycling recycling(256 << 20);
    fmt::print(
        "| Job | Shards | Messages a thousand records | Wake-ups a thousand | Shard 0, ns a record | Speed-up | "
        "Messages for a lone record | Its work, µs |\n|---|--:|--:|--:|--:|--:|--:|--:|\n");
    for (const auto& [name, build] : shapes) {
        Time alone{};
        for (const unsigned shards : {1, 2, 8, 16, 64}) measure(name, build, shards, records, alone);
    }
    return 0;
} catch (const std::exception& failure) {
    fmt::print(stderr, "scaling: {}\n", failure.what());
    return 1;
}
