#include "io/run/running.hpp"
#include "support/scratch_folder.hpp"
#include "support/simulated.hpp"

#include <gmock/gmock.h>

namespace keyline::testing {
namespace {

using Kind = Step::Kind;

TEST(Simulator, RandomJobsGiveThePlainLoopsOutput) {
    Summary total;
    for (const std::uint64_t seed : seeds(200)) {
        SimulatedJob job(random_program(seed), seed);
        for (int run = 0; run < 2; ++run) {
            const RunOptions options = job.options();
            SCOPED_TRACE("seed " + std::to_string(seed) + ", " + std::to_string(options.shards) + " shards, " +
                         std::to_string(options.memory_bytes) + " bytes: " + describe(job.program));
            io::Simulation simulation(job.graph, options, job.disk, job.random());
            ASSERT_NO_THROW(simulation.run());
            ASSERT_TRUE(job.is_right());
            const Summary summary = simulation.execution().summary();
            ASSERT_EQ(summary.records_in, job.program.input.size());
            total.late += summary.late;
            total.bad += summary.bad;
            total.state_entries_read += summary.state_entries_read;
        }
    }
    EXPECT_GT(total.late * total.bad * total.state_entries_read, 0) << "no job had late or bad records, or spilled";
}

TEST(Simulator, AMergeKeepsTheOrderOfItsInputsWhenTheLaterOnesLookUp) {
    const Step first{.kind = Kind::lookup, .number = 2, .branches = {{{Kind::running, 1}}, {}}};
    const Step second{.kind = Kind::as_of, .number = 3, .branches = {{}, {}}};
    const Step third{.kind = Kind::lookup, .number = 4, .branches = {{}, {}}};
    const Step fork{.kind = Kind::fork, .number = 5, .branches = {{}, {first}, {second}, {third}}};
    SimulatedJob job({.input = {{1, 1, 0}, {6, 2, 1}, {1, 3, 2}}, .steps = {fork, {Kind::sink, 6}}}, 1);
    io::Simulation(job.graph, job.options(), job.disk, 1).run();
    EXPECT_TRUE(job.is_right());
}

TEST(Simulator, AJobEndsThatTakesTheChildrenOfOneRecordInSeveralPortions) {
    Program program{.input = std::vector<Record>(4, {1, 1, 0})};
    program.steps = {{Kind::flat_map, 1, 1, 300},
                     {Kind::rekey, 2, 0, 100},
                     {.kind = Kind::counting, .number = 3, .count = 3, .every = 2},
                     {Kind::sink, 4},
                     {Kind::sink, 5}};
    for (const std::uint64_t seed : seeds(20)) {
        SimulatedJob job(program, seed);
        io::Simulation simulation(job.graph, {.shards = 1, .memory_bytes = 2048}, job.disk, seed);
        // Messages pile up before the sinks.
        simulation.platform().stalls_writes = true;
        simulation.run(2'000);
        simulation.platform().stalls_writes = false;
        ASSERT_TRUE(simulation.run(1'000'000)) << "seed " << seed;
        ASSERT_TRUE(job.is_right());
    }
}

TEST(Simulator, TheSameSeedGivesTheSameRun) {
    const auto trace = [](std::uint64_t seed) {
        SimulatedJob job(random_program(7), 1);
        io::Simulation simulation(job.graph, job.options("state"), job.disk, seed);
        simulation.run();
        return std::pair(simulation.platform().steady_clock(), job.disk.calls());
    };
    EXPECT_EQ(trace(1), trace(1));
    EXPECT_NE(trace(1), trace(2));
}

TEST(Simulator, AJobStopsAtItsEarliestBadRecordWithAllBeforeItWritten) {
    for (const std::uint64_t seed : seeds(40)) {
        Program program = random_program(seed);
        program.steps = {{Kind::running, 1}, {Kind::map, 2, 700}, {Kind::rekey, 3, 0, 50},
                         {Kind::running, 4}, {Kind::map, 5, 500}, {Kind::sink, 6}};
        program.reads_a_file = true;
        SimulatedJob job(program, seed);
        if (job.expected.at("rejects").empty()) continue;

        // The longest start of the input that has no bad record.
        std::size_t good = 0;
        for (std::size_t step = 2048; step != 0; step /= 2) {
            if (good + step > job.program.input.size()) continue;
            program.input.assign(job.program.input.begin(),
                                 job.program.input.begin() + static_cast<std::ptrdiff_t>(good + step));
            if (plain_loop(program).at("rejects").empty()) good += step;
        }
        program.input.resize(good);

        RunOptions options = job.options();
        options.on_error = OnError::stop;
        io::Simulation simulation(job.graph, options, job.disk, seed);
        EXPECT_THAT(
            [&] { simulation.run(); },
            ::testing::ThrowsMessage<Error>(::testing::StartsWith("input.txt:" + std::to_string(good + 1) + ": ")));
        EXPECT_EQ(job.disk.contents("out-6.partial"), plain_loop(program).at("out-6"));
        EXPECT_FALSE(job.disk.contents("out-6"));
    }
}

TEST(Simulator, AStalledSinkHoldsBackTheSourceAndLosesNothing) {
    for (const std::uint64_t seed : seeds(10)) {
        Program program{.input = std::vector<Record>(150'000), .max_delay = 0};
        for (std::size_t i = 0; i < program.input.size(); ++i) program.input[i] = {i % 100, i, static_cast<Time>(i)};
        const Step fork{.kind = Kind::fork,
                        .number = 4,
                        .branches = {{{Kind::running, 1}}, {{Kind::rekey, 2, 0, 9}, {Kind::running, 3}}}};
        program.steps = {fork, {Kind::filter, 5, 20}, {Kind::sink, 6}};
        SimulatedJob job(program, seed);
        io::Simulation simulation(job.graph, job.options(), job.disk, seed);

        simulation.platform().stalls_writes = true;
        ASSERT_FALSE(simulation.run(20'000));
        const std::uint64_t read = simulation.execution().summary().records_in;
        ASSERT_FALSE(simulation.run(20'000));
        EXPECT_EQ(simulation.execution().summary().records_in, read);
        EXPECT_LT(read, program.input.size());
        if (seed % 5 != 0) continue;
        simulation.platform().stalls_writes = false;
        simulation.run();
        EXPECT_TRUE(job.is_right());
    }
}

class Threads : public ::testing::TestWithParam<const char*> {};

TEST_P(Threads, RandomJobsGiveThePlainLoopsOutputThroughAStop) {
    setenv("KEYLINE_REACTOR", GetParam(), 1);
    for (const std::uint64_t seed : seeds(16)) {
        const Program program = random_program(seed + (GetParam() == std::string("epoll") ? 1000 : 2000),
                                               {.most_records = 20'000, .most_steps = 5});
        const ScratchFolder folder;
        folder.write(input_name, input_text(program));
        const auto graph = build_graph(program, folder.path());
        SCOPED_TRACE("seed " + std::to_string(seed) + ": " + describe(program));

        RunOptions options{.shards = static_cast<unsigned>(1 + seed % 8),
                           .memory_bytes = least_memory_bytes,
                           .on_error = OnError::reject,
                           .rejects = folder.path(rejects_name)};
        if (seed % 2 == 0) {
            options.state_dir = folder.path("state");
            RunningJob first = io::start(graph, options);
            first.checkpoint();
            first.stop();
            first.wait();
            options.shards = static_cast<unsigned>(1 + seed / 2 % 8);
        }
        io::start(graph, options).wait();
        const Outputs expected = plain_loop(program);
        ASSERT_TRUE(
            are_same(read_outputs(expected, [&](const std::string& name) { return folder.read(name); }), expected));
    }
}

INSTANTIATE_TEST_SUITE_P(Reactors, Threads, ::testing::Values("io_uring", "epoll"));

}  // namespace
}  // namespace keyline::testing
