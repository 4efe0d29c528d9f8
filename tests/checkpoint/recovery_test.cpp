#include "support/outside.hpp"
#include "support/simulated.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <set>

namespace keyline::testing {
namespace {

using Fault = runtime::SimulatedDisk::Fault;
using Kind = Step::Kind;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Runs with one checkpoint straight after another, until the job ends or has taken this many.
void run_with_checkpoints(io::Simulation& simulation, std::uint64_t most = UINT64_MAX) {
    dataflow::Conductor& conductor = simulation.execution().conductor();
    while (conductor.checkpoints() < most && !simulation.run(5)) conductor.request_checkpoint();
}

/// The job's error, if it fails.
std::optional<std::string> attempt(SimulatedJob& job, const RunOptions& options, std::uint64_t seed) {
    try {
        io::Simulation simulation(job.graph, options, job.disk, seed);
        run_with_checkpoints(simulation);
    } catch (const Error& error) {
        return error.what();
    }
    return std::nullopt;
}

std::uint64_t last_epoch(SimulatedJob& job) {
    const auto manifest = checkpoint::read_manifest(job.disk, "state");
    return manifest ? manifest->snapshot.epoch : 0;
}

/// Spills, has every kind of state, and takes several checkpoints.
Program small_program() {
    Program program{.reads_a_file = true, .max_delay = 3};
    for (Number i = 0; i < 120; ++i) program.input.push_back({mix(i, 1) % 60, i, static_cast<Time>(i - mix(i, 2) % 9)});
    program.steps = {{Kind::running, 1},
                     {Kind::sink, 2},
                     {Kind::window, 3, 0, 0, 20, 10, true},
                     {Kind::timers, 4, 0, 0, 90, 20},
                     {Kind::sink, 5}};
    return program;
}

/// A seed for which the simulator cuts the input into many chunks, and has few in flight.
constexpr std::uint64_t small_chunks = 35;

RunOptions small_options(unsigned shards) {
    return {.shards = shards,
            .memory_bytes = std::size_t{24576} * shards,
            .state_dir = "state",
            .checkpoint_every = runtime::Duration(1),
            .rejects = rejects_name};
}

TEST(Recovery, OutputMatchesThePlainLoopAfterACrashAtEveryCallOfTheDisk) {
    SimulatedJob job(small_program(), 1);
    std::set<std::uint64_t> epochs;
    for (std::uint64_t calls = 0;; ++calls) {
        SCOPED_TRACE("after " + std::to_string(calls) + " calls");
        job.wipe();
        job.disk.fail_after(calls, Fault::crash);
        if (!attempt(job, small_options(2), small_chunks)) break;
        ASSERT_TRUE(job.disk.has_failed());
        job.disk.repair();
        if (calls % 3 != 0) job.disk.forget_unsynced(job.random);
        epochs.insert(last_epoch(job));

        ASSERT_EQ(attempt(job, small_options(1 + calls % 3), calls), std::nullopt);
        job.disk.forget_unsynced(job.random);
        ASSERT_TRUE(job.is_right());
    }
    EXPECT_GE(epochs.size(), 4) << "the crashes met too few checkpoints";
}

TEST(Recovery, ACrashAtEveryCallOfARecoveryLosesNothingEither) {
    SimulatedJob job(small_program(), 1);
    const auto interrupt = [&] {
        job.wipe();
        io::Simulation simulation(job.graph, small_options(2), job.disk, small_chunks);
        run_with_checkpoints(simulation, 2);
        ASSERT_FALSE(simulation.run(20));
    };
    for (std::uint64_t calls = 0; calls < 60; ++calls) {
        interrupt();
        job.disk.fail_after(calls, Fault::crash);
        ASSERT_NE(attempt(job, small_options(3), small_chunks), std::nullopt);
        job.disk.repair();
        job.disk.forget_unsynced(job.random);
        ASSERT_EQ(attempt(job, small_options(1), calls), std::nullopt);
        ASSERT_TRUE(job.is_right()) << "after " << calls << " calls";
    }
}

TEST(Recovery, WhatAKilledRunLeftUnsyncedIsSyncedBeforeItIsActedOn) {
    SimulatedJob job(small_program(), 1);
    for (std::uint64_t calls = 0;; ++calls) {
        job.wipe();
        job.disk.fail_after(calls, Fault::crash);
        attempt(job, small_options(1), small_chunks);
        job.disk.repair();
        const io::Simulation resumed(job.graph, small_options(1), job.disk, small_chunks);
        const std::uint64_t epoch = last_epoch(job);
        // A copy of the disk shares its files, but has its own names.
        for (int cut = 0; cut < 8; ++cut) {
            runtime::SimulatedDisk disk = job.disk;
            disk.forget_unsynced(job.random);
            ASSERT_TRUE(disk.contents("state/manifest") == job.disk.contents("state/manifest")) << calls << " calls";
        }
        if (epoch == 2) break;
    }
}

TEST(Recovery, ATransactionAndTheFilesBesideItAgreeAfterACrashAtEveryCallOfTheDisk) {
    SimulatedJob job(small_program(), 1);
    Broker broker;
    broker.follow(*job.graph, "out-5");
    const auto succeeds = [&](unsigned shards, std::uint64_t seed) {
        try {
            io::Simulation simulation(job.graph, small_options(shards), job.disk, seed, broker.committer(job.disk));
            run_with_checkpoints(simulation);
        } catch (const Error& error) {
            EXPECT_TRUE(job.disk.has_failed()) << error.what();
        }
        const bool has_failed = job.disk.has_failed();
        job.disk.repair();
        job.disk.forget_unsynced(job.random);
        return !has_failed;
    };
    for (std::uint64_t calls = 0;; ++calls) {
        SCOPED_TRACE("after " + std::to_string(calls) + " calls");
        job.wipe();
        broker.output = broker.marker = "";
        job.disk.fail_after(calls, Fault::crash);
        if (succeeds(2, small_chunks)) break;
        job.disk.fail_after(job.random() % 40, Fault::crash);
        succeeds(3, calls);
        ASSERT_TRUE(succeeds(1 + calls % 3, calls));
        ASSERT_EQ(broker.output, job.expected.at("out-5"));
        ASSERT_TRUE(job.is_right());
    }
    EXPECT_GT(broker.chose_prepared, 0);
    EXPECT_GT(broker.chose_last, 0);
}

/// A job that has been stopped halfway.
class Stopped : public ::testing::Test {
protected:
    void SetUp() override {
        io::Simulation simulation(job.graph, small_options(2), job.disk, small_chunks);
        while (simulation.execution().summary().records_in < 60) simulation.run(5);
        simulation.execution().conductor().request_stop();
        simulation.run();
        ASSERT_TRUE(simulation.execution().summary().stopped);
    }

    std::map<std::string, std::string> files(const std::string& folder = ".") {
        std::map<std::string, std::string> all;
        for (const std::string& name : job.disk.list(folder)) {
            const std::string path = (std::filesystem::path(folder) / name).lexically_normal();
            all[path] = *job.disk.contents(path);
            all.merge(files(path));
        }
        return all;
    }

    void expect_refusal(const Program& program, const ::testing::Matcher<std::string>& message) {
        const auto before = files();
        EXPECT_THAT([&] { io::Simulation(build_graph(program), small_options(3), job.disk, 1); },
                    ThrowsMessage<Error>(message));
        EXPECT_EQ(files(), before);
    }

    /// Refuses the job while the file has these bytes.
    void expect_refusal(const std::string& path, const std::string& bytes,
                        const ::testing::Matcher<std::string>& message) {
        const std::string right = *job.disk.contents(path);
        job.disk.put(path, bytes);
        expect_refusal(job.program, message);
        job.disk.put(path, right);
    }

    SimulatedJob job{small_program(), 1};
};

TEST_F(Stopped, AChangedOrMissingStepIsRefusedByNameUntilItIsReset) {
    Program changed = job.program;
    changed.steps[2].size = 30;
    expect_refusal(changed, AllOf(HasSubstr("step \"3\" has changed"), HasSubstr("--reset 3")));
    changed.steps.erase(changed.steps.begin() + 2);
    expect_refusal(changed, HasSubstr("step \"3\" has saved state, but is not in the job"));

    RunOptions options = small_options(1);
    options.reset = {"3"};
    io::Simulation(build_graph(changed), options, job.disk, 1).run();
    EXPECT_EQ(job.disk.contents("out-2"), job.expected.at("out-2"));
}

TEST_F(Stopped, ChangedInputOrOutputIsRefusedByName) {
    const std::string input = input_text(job.program);
    expect_refusal(input_name, "9" + input, HasSubstr("input input.txt of source \"input\" has changed"));
    expect_refusal(input_name, input.substr(0, 20), HasSubstr("input input.txt of source \"input\" is shorter"));
    expect_refusal("out-2.partial", "", HasSubstr("output out-2.partial of \"out-2\" is shorter"));
    EXPECT_EQ(attempt(job, small_options(3), 1), std::nullopt);
    EXPECT_TRUE(job.is_right());
}

TEST_F(Stopped, EveryFlippedByteOfTheManifestAndADamagedStoreAreRefused) {
    const std::string manifest = *job.disk.contents("state/manifest");
    for (std::size_t at = manifest.find('\n'); at < manifest.size(); ++at) {
        std::string flipped = manifest;
        flipped[at] ^= 0x10;
        expect_refusal("state/manifest", flipped, HasSubstr("state: the checkpoint is damaged"));
    }
    const std::string entries = job.disk.match("state/store-*/entries").at(0);
    std::string flipped = *job.disk.contents(entries);
    flipped.back() ^= 1;
    expect_refusal(entries, flipped, HasSubstr(entries + " fails its checksum"));
    expect_refusal("state/manifest", "keyline state 2\n" + manifest, HasSubstr("format 2, which is newer"));
}

TEST_F(Stopped, ASecondJobOnTheFolderIsRefused) {
    const io::Simulation first(job.graph, small_options(1), job.disk, 1);
    expect_refusal(job.program, HasSubstr("state: the state folder is locked"));
}

}  // namespace
}  // namespace keyline::testing
