#include "io/run/simulation.hpp"

#include "base/thrown.hpp"
#include "state/simulated_store.hpp"

namespace keyline::io {

Simulation::Simulation(const std::shared_ptr<const detail::Graph>& graph, const RunOptions& options,
                       runtime::SimulatedDisk& disk, std::uint64_t seed, const dataflow::MakeCommitter& make_committer,
                       std::size_t least_chunk_bytes)
    : random_(seed),
      platform_(disk, random_),
      launch_(
          graph, options, pick_budget(*graph, options, least_chunk_bytes), platform_,
          [&disk](const state::StoreOptions& store) { return state::open_simulated_store(disk, store); },
          make_committer) {}

Budget Simulation::pick_budget(const detail::Graph& graph, const RunOptions& options, std::size_t least_chunk_bytes) {
    Budget budget(options.memory_bytes == 0 ? least_memory_bytes : options.memory_bytes, options.shards);
    if (options.memory_bytes != 0) budget.tables = options.memory_bytes / 3 * 2 / options.shards;
    budget.chunk = least_chunk_bytes << random_() % 8;
    budget.in_flight = budget.chunk << random_() % 8;
    // How many calls overlap is for the job to say.
    if (std::ranges::any_of(graph.nodes, &dataflow::Node::runs_tasks)) budget.in_flight += 4 << 20;
    budget.decoded = 64 * budget.in_flight;
    budget.combiners = std::min(budget.combiners, std::size_t{1024} << random_() % 12);
    return budget;
}

bool Simulation::run(std::uint64_t most_steps) {
    dataflow::Execution& job = execution();
    try {
        for (; most_steps != 0 && !job.is_over(); --most_steps) {
            if (!platform_.step(job.shards()) && !platform_.stalls_writes) throw Error("the job can never go on");
        }
    } catch (...) {
        job.end();
        throw thrown_error();
    }
    return job.is_over();
}

}  // namespace keyline::io
