#include "dataflow/run/execution.hpp"

#include "dataflow/exchange/outbox.hpp"
#include "dataflow/keyed/portions.hpp"
#include "dataflow/run/overwriting.hpp"
#include "dataflow/time/retime.hpp"
#include "runtime/resident.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace keyline::dataflow {
namespace {

constexpr std::chrono::milliseconds tick_every(200);
/// A barrier waits for the calls of all records before it, so a job that makes calls has few records in a chunk.
constexpr std::size_t most_chunk_bytes_with_calls = 4 << 10;

bool makes_calls(const Graph& graph) {
    return std::ranges::any_of(graph.nodes, [](const Node& node) { return node.runs_tasks && node.make; });
}

std::vector<NodeId> sources_with_one_partition(const Graph& graph, const Feed& feed) {
    std::vector<NodeId> found;
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        if (graph.nodes[id].is_source() && feed.source_of(id).has_one_partition()) found.push_back(id);
    }
    return found;
}

state::StoreOptions store_options(const Surroundings& around, const Snapshot& snapshot, const RunOptions& options) {
    state::StoreOptions store{.memory_bytes = around.budget.store, .direct_io = options.direct_io};
    if (around.snapshots != nullptr) store.folder = around.snapshots->working_folder();
    if (snapshot.store_epoch != 0) store.snapshot = around.snapshots->store_folder(snapshot.store_epoch);
    return store;
}

}  // namespace

Execution::Execution(std::shared_ptr<const Graph> graph, const RunOptions& options, const Surroundings& surroundings)
    : graph_(std::move(graph)),
      around_(surroundings),
      shards_(options.shards, around_.platform),
      rejects_path_(options.rejects),
      started_(around_.platform.steady_clock()),
      memory_bytes_(options.memory_bytes),
      meters_(*graph_),
      recovery_(*graph_, options.reset, around_.snapshots, around_.make_committer, budget()),
      storage_(around_.open_store, store_options(around_, recovery_.snapshot, options), shards_,
               recovery_.snapshot.epoch),
      ledger_(options.on_error, [this](const Position& position) { return feed_.comes_from_client(position); }),
      feed_(shards_, budget()),
      grace_(*graph_, options, shards_),
      shared_(graph_->nodes.size()),
      crews_(options.shards),
      reader_(*graph_, shards_, feed_, is_over_) {
    for (const state::TableId first : recovery_.snapshot.abandoned) storage_.drop(first, tables_per_step);
    if (makes_calls(*graph_)) {
        around_.budget.chunk = std::min(budget().chunk, most_chunk_bytes_with_calls);
        ledger_.on_halt = [this] { shards_.notify_all(); };
    }
    make_endpoints();
    refuse_overwriting(around_.platform.files(), feed_, sinks_);

    layout_ = lay_out(*graph_, options.shards, sources_with_one_partition(*graph_, feed_));
    for (const Edge& edge : layout_.edges) channels_.emplace_back(layout_, edge, shards_);
    try {
        for (unsigned shard = 0; shard < shards_.size(); ++shard) staff(shard);
        conductor_.emplace(
            Conductor::Members{shards_[0], feed_, *settler_, storage_, recovery_.snapshot, around_.snapshots, sinks_,
                               recovery_.committer.get(), [this] { return records_written(); }},
            options);
        begin();
    } catch (...) {
        for (unsigned shard = 0; shard < shards_.size(); ++shard) shards_[shard].destroy_coroutines();
        throw;
    }
}

void Execution::close() noexcept {
    if (recovery_.committer) recovery_.committer->abandon();
    for (unsigned shard = 0; shard < shards_.size(); ++shard) shards_[shard].cancel_transfers();
    around_.platform.end_offloads();
    for (unsigned shard = 0; shard < shards_.size(); ++shard) shards_[shard].destroy_coroutines();
    storage_.close();
    for (Crew& crew : crews_) crew.keeper->let_go();
    reader_.close();
    sinks_.clear();
    if (recovery_.committer) recovery_.committer->close();
    feed_.close();
}

void Execution::make_endpoints() {
    const std::string& state_folder = recovery_.folder();
    const bool is_endless = has_source(*graph_, Supply::endless);
    const auto make_sink = [&](const auto& make, Part& part) {
        sinks_.push_back(make({around_.platform, part.name, state_folder, recovery_.was_finished(), part.saved,
                               is_endless, recovery_.committer.get(), can_run_again(*graph_)}));
        if (is_endless && !part.saved) part.saved = sinks_.back()->save();
        return sinks_.back().get();
    };
    std::vector<std::string> outputs;
    for (NodeId id = 0; id < graph_->nodes.size(); ++id) {
        const Node& node = graph_->nodes[id];
        sink_of_.push_back(node.make_sink ? make_sink(node.make_sink, *recovery_.part_of(id)) : nullptr);
        if (node.make_sink) std::ranges::copy(sinks_.back()->paths(), std::back_inserter(outputs));
    }
    const std::vector<std::string> rejects = make_sink(around_.make_rejects, recovery_.rejects_part())->paths();
    for (NodeId id = 0; id < graph_->nodes.size(); ++id) {
        const Node& node = graph_->nodes[id];
        if (!node.is_source()) continue;
        std::vector<Source*> earlier(feed_.source_count());
        for (std::size_t source = 0; source < earlier.size(); ++source) earlier[source] = &feed_.source(source);
        feed_.add(id, node.source.read_after, *recovery_.part_of(id), [&](const std::optional<std::string>& saved) {
            return node.source.make({around_.platform, node.name, shards_, budget().chunk, state_folder, saved,
                                     budget().queues, outputs, rejects, earlier, [this] { feed_.changed_here(); }});
        });
        if (node.source.live_time.stamps_arrivals || node.source.live_time.moves_watermark())
            feed_.add_clock(node.source.live_time, around_.platform);
    }
}

/// The most urgent coroutines come first. Later stages go before earlier ones, so that records leave before more come.
void Execution::staff(unsigned index) {
    runtime::Shard& shard = shards_[index];
    Crew& crew = crews_[index];
    crew.keeper = std::make_unique<state::Keeper>(shard, storage_, budget().tables, budget().resident);
    if (index == 0) shard.spawn(conduct());
    const auto needs_ticks = [](const Node& node) {
        return node.reads_clock || node.source.live_time.moves_watermark();
    };
    if (index == 0 && std::ranges::any_of(graph_->nodes, needs_ticks)) shard.spawn(tick());
    for (std::size_t sink = 0; index == 0 && sink < sinks_.size(); ++sink) shard.spawn(pump(*sinks_[sink]));
    if (index == 0 && makes_calls(*graph_)) shard.spawn(limit_stop());
    shard.spawn(crew.keeper->run());
    shard.spawn(reader_.serve(index));

    std::vector<Next> source_chains;
    for (const Stage& stage : layout_.stages | std::views::reverse) {
        if (stage.spread == Spread::one && index != 0) continue;
        const Next chain = make_chain(stage, index);
        if (stage.source) {
            source_chains.insert(source_chains.begin(), chain);
            continue;
        }
        std::vector<Channel*> inputs;
        inputs.reserve(stage.inputs.size());
        for (const std::size_t edge : stage.inputs) inputs.push_back(&channels_[edge]);
        shard.spawn(run_stage(shard, crew.inboxes.emplace_back(stage, inputs, index, shards_.size(), budget()), chain));
    }
    for (std::size_t source = 0; source < feed_.source_count(); ++source) {
        if (!feed_.is_read_out(source)) shard.spawn(feed_.source(source).pump(shard, arrived_));
    }
    shard.spawn(run_sources(shard, feed_, std::move(source_chains), ledger_, crew.counts));
}

Next Execution::make_chain(const Stage& stage, unsigned shard) {
    Crew& crew = crews_[shard];
    Chain& chain = crew.chains.emplace_back();
    std::vector<std::pair<NodeId, std::size_t>> readers;  // Of each node's output, the place in the chain.
    if (stage.source) readers.emplace_back(*stage.source, 0);
    for (const Link& link : stage.links) {
        const Node& node = graph_->nodes[link.node];
        const Setup setup{.shard = shards_[shard],
                          .shards = shards_,
                          .keeper = *crew.keeper,
                          .feed = feed_,
                          .ledger = ledger_,
                          .grace = grace_,
                          .counts = crew.counts,
                          .gauges = meters_.add_gauges(link.node),
                          .budget = budget(),
                          .name = meters_.name_of(link.node),
                          .rank = static_cast<std::uint16_t>(link.node + 1),
                          .part = recovery_.part_of(link.node),
                          .sink = sink_of_[link.node],
                          .shared = shared_[link.node],
                          .is_dealt = stage.spread == Spread::dealt && shards_.size() > 1,
                          .numbers_children = link.numbers_children,
                          .is_combined = link.is_combined,
                          .has_one_watermark = link.has_one_watermark,
                          .follows_time = link.follows_time,
                          .lag = link.lag,
                          .passes_over_late = node.passes_over_late,
                          .gets_broadcasts = node.broadcasts,
                          .wakes = link.wakes,
                          .partitioned_source = link.partitioned_source};
        if (link.kind == Link::Kind::combiner || (link.kind == Link::Kind::main && !link.is_combined)) {
            for (const MakeOperator& make : node.input_watchers) chain.push_back(make(setup));
        }
        if (link.kind == Link::Kind::main && node.role == Role::step) chain.push_back(make_portions(setup));
        switch (link.kind) {
            case Link::Kind::main: chain.push_back(node.make(setup)); break;
            case Link::Kind::combiner: chain.push_back(node.make_combiner(setup)); break;
            case Link::Kind::retime: chain.push_back(make_retime()); break;
            case Link::Kind::hold_back: chain.push_back(make_hold_back(link.lag)); break;
        }
        if (link.kind != Link::Kind::main) continue;
        reader_.add(link.node, *chain.back(), shared_[link.node]);
        readers.emplace_back(link.node, chain.size());
        for (const MakeOperator& make : node.output_watchers) chain.push_back(make(setup));
    }

    std::vector<Channel*> outputs;
    outputs.reserve(stage.outputs.size());
    for (const std::size_t edge : stage.outputs) outputs.push_back(&channels_[edge]);
    if (outputs.empty()) {
        chain.push_back(
            std::make_unique<Settler>(shards_[0], feed_, ledger_, *sinks_.back(), recovery_.rejects_part()));
        settler_ = static_cast<Settler*>(chain.back().get());
    } else {
        chain.push_back(std::make_unique<Outbox>(std::move(outputs), shards_[shard]));
    }
    for (const auto& [node, place] : readers) meters_.add_reader(node, *chain[place]);
    return {chain.data(), ledger_};
}

/// All checks have passed, and only from here on is anything changed.
void Execution::begin() {
    if (recovery_.was_finished()) {
        for (const auto& sink : sinks_) sink->publish();
        return end();
    }
    if (around_.snapshots != nullptr) {
        around_.snapshots->begin();
        if (recovery_.snapshot != around_.snapshots->last()) around_.snapshots->commit(recovery_.snapshot);
    }
    for (const auto& sink : sinks_) sink->open();
}

Task<> Execution::conduct() {
    co_await conductor_->run();
    end();
}

Task<> Execution::pump(Sink& sink) { co_await sink.pump(shards_[0], conductor_->is_stopping()); }

Task<> Execution::tick() {
    const auto never = [] { return false; };
    // Windows of arrival times end at round times of day, and so close at once if that is when the ticks come.
    const bool is_aligned =
        std::ranges::any_of(graph_->nodes, [](const Node& node) { return node.source.live_time.follows_arrivals; });
    while (true) {
        const runtime::Duration past(is_aligned ? around_.platform.wall_clock() : 0);
        const runtime::Duration due = around_.platform.steady_clock() + tick_every - past % tick_every;
        co_await shards_[0].until(never, due);
        feed_.tick();
    }
}

Task<> Execution::limit_stop() {
    co_await grace_.run_out(conductor_->is_stopping());
    if (grace_.cuts_job()) end();
}

std::uint64_t Execution::records_written() const {
    std::uint64_t sum = settler_->bad + settler_->late;
    for (const Crew& crew : crews_) sum += crew.counts.records_out;
    return sum;
}

void Execution::end() noexcept {
    ended_ = around_.platform.steady_clock();
    is_over_ = true;
    shards_.notify_all();
}

Summary Execution::summary() const {
    Summary summary{.bad = settler_->bad,
                    .late = settler_->late,
                    .checkpoints = conductor_->checkpoints(),
                    .state_entries_read = storage_.entries_read,
                    .state_entries_written = storage_.entries_written,
                    .shards = shards_.size(),
                    .elapsed = std::min(ended_.load(), around_.platform.steady_clock()) - started_,
                    .resumed = recovery_.is_resumed(),
                    .already_finished = recovery_.was_finished(),
                    .stopped = conductor_->was_stopped() || grace_.cuts_job()};
    if (summary.bad + summary.late != 0) summary.rejects = rejects_path_;
    std::uint64_t far_ahead = 0;
    for (const Crew& crew : crews_) {
        summary.records_in += crew.counts.records_in;
        summary.records_out += crew.counts.records_out;
        far_ahead += crew.counts.far_ahead;
    }
    if (far_ahead != 0) {
        summary.warnings.push_back(
            fmt::format("{} record{} had a time over a day ahead of the clock, which moved no watermark", far_ahead,
                        far_ahead == 1 ? "" : "s"));
    }
    grace_.report(summary);
    meters_.report(feed_, settler_->refusals(), summary);
    for (const auto& sink : sinks_) sink->report(summary);
    if (recovery_.committer) recovery_.committer->report(summary);
    summary.latency = feed_.stopwatch.read();
    summary.checkpoint = conductor_->checkpoint_times();
    summary.memory = {memory_bytes_, runtime::resident_memory(), storage_.disk_bytes()};
    summary.is_busy = feed_.stopwatch.has_unsettled();
    return summary;
}

}  // namespace keyline::dataflow
