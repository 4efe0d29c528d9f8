#include "dataflow/host/grace.hpp"

#include <algorithm>

namespace keyline::dataflow {

Grace::Grace(const Graph& graph, const RunOptions& options, const runtime::Shards& shards)
    : shards_(shards),
      duration_(std::clamp<runtime::Duration>(options.stop_grace, runtime::Duration(100), std::chrono::years(100))),
      has_fleeting_source_(has_source(graph, Supply::passing) ||
                           std::ranges::any_of(graph.nodes, [](const Node& node) { return node.source.is_fleeting; })),
      // Without a state folder, a job that is cut would also take back the output of the records that had results.
      sets_aside_(has_fleeting_source_ || (options.state_dir.empty() && !can_run_again(graph))),
      calls_(shards.size()) {}

bool Grace::is_calling() const {
    const std::uint64_t started = sum_of(&Calls::started);
    return started > sum_of(&Calls::ended);
}

Task<> Grace::run_out(const std::atomic<bool>& is_stopping) {
    runtime::Shard& shard = shards_[0];
    const auto is_asked = [&] { return is_stopping.load(); };
    co_await shard.until(is_asked);
    const auto never = [] { return false; };
    while (!has_run_out_) {
        const std::uint64_t ended = sum_of(&Calls::ended);
        const runtime::Duration due = shard.platform().steady_clock() + duration_;
        co_await shard.until(never, due);
        // What cannot be read again is worth waiting for while calls do end.
        has_run_out_ = is_calling() && (!sets_aside_ || sum_of(&Calls::ended) == ended);
    }
    shards_.notify_all();
}

void Grace::set_aside(Batch unanswered, const Setup& step) {
    std::vector<Reject> rejects;
    rejects.reserve(unanswered.size);
    for (std::size_t row = 0; row < unanswered.size; ++row) {
        rejects.push_back({.position = unanswered.positions[row],
                           .step = step.name,
                           .why = {.message = "the job was stopped before its call had ended"},
                           .is_unanswered = true});
    }
    step.ledger.add(std::move(rejects));
    const std::lock_guard lock(mutex_);
    if (has_fleeting_source_) unanswered_[step.rank].push_back(std::move(unanswered));
}

void Grace::report(Summary& summary) const {
    if (!has_run_out_) return;
    summary.warnings.push_back(
        std::string("calls of map_async outlasted the `stop_grace` and were destroyed, so ") +
        (sets_aside_ ? "their records were set aside" : "the job ended without a last checkpoint"));
}

std::vector<Records> Grace::take_unanswered() {
    std::vector<Records> steps;
    for (auto& [rank, batches] : std::exchange(unanswered_, {})) steps.push_back(merge(batches));
    return steps;
}

std::uint64_t Grace::sum_of(std::atomic<std::uint64_t> Calls::* count) const {
    std::uint64_t sum = 0;
    for (const Calls& calls : calls_) sum += calls.*count;
    return sum;
}

}  // namespace keyline::dataflow
