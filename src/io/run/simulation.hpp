#pragma once

#include "io/run/launch.hpp"
#include "runtime/simulated_platform.hpp"

namespace keyline::io {

/// One run of a job, on any number of shards but on the calling thread. The same seed gives the same run. Destroying it
/// before it has ended is a crash of the process.
class Simulation {
public:
    /// The seed also picks the chunks' size and how much may be in flight. Unlike a real run, it takes any budget.
    Simulation(const std::shared_ptr<const detail::Graph>& graph, const RunOptions& options,
               runtime::SimulatedDisk& disk, std::uint64_t seed, const dataflow::MakeCommitter& make_committer = {},
               std::size_t least_chunk_bytes = 256);

    /// Runs until the job ends or this many steps have been taken, and says whether it has ended. Throws `Error` if the
    /// job fails, or can never go on.
    bool run(std::uint64_t most_steps = UINT64_MAX);

    /// As `Launch::close`.
    void close() noexcept { launch_.close(); }

    runtime::SimulatedPlatform& platform() { return platform_; }
    dataflow::Execution& execution() { return launch_.execution(); }

private:
    Budget pick_budget(const detail::Graph& graph, const RunOptions& options, std::size_t least_chunk_bytes);

    std::mt19937_64 random_;
    runtime::SimulatedPlatform platform_;
    Launch launch_;
};

}  // namespace keyline::io
