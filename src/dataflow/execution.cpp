#include "dataflow/execution.hpp"

#include "dataflow/combiner.hpp"
#include "dataflow/outbox.hpp"
#include "dataflow/portions.hpp"
#include "dataflow/retime.hpp"
#include "dataflow/table_scan.hpp"
#include "dataflow/timed_cell.hpp"
#include "runtime/resident.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <thread>

namespace keyline::dataflow {
namespace {

constexpr std::chrono::milliseconds tick_every(200);
/// A barrier waits for the calls of all records before it, so a job that makes calls has few records in a chunk.
constexpr std::size_t most_chunk_bytes_with_calls = 4 << 10;

bool makes_calls(const Graph& graph) {
    return std::ranges::any_of(graph.nodes, [](const Node& node) { return node.runs_tasks && node.make; });
}

Task<> at_once(const std::function<void()>& work) {
    work();
    co_return;
}

bool can_run_again(const Graph& graph) {
    return !has_source(graph, Supply::passing) && !has_source(graph, Supply::endless);
}

}  // namespace

Execution::Execution(std::shared_ptr<const Graph> graph, const RunOptions& options, const Surroundings& surroundings)
    : graph_(std::move(graph)),
      around_(surroundings),
      shards_(options.shards, around_.platform),
      rejects_path_(options.rejects),
      started_(around_.platform.steady_clock()),
      stop_grace_(std::clamp<runtime::Duration>(options.stop_grace, {}, std::chrono::years(100))),
      memory_bytes_(options.memory_bytes),
      layout_(lay_out(*graph_, options.shards)),
      meters_(*graph_),
      ledger_(options.on_error, [this](const Position& position) { return feed_.comes_from_client(position); }),
      feed_(shards_, budget()),
      shared_(graph_->nodes.size()),
      crews_(options.shards) {
    if (graph_->nodes.empty()) throw Error("the job has no source");
    if (makes_calls(*graph_)) {
        around_.budget.chunk = std::min(budget().chunk, most_chunk_bytes_with_calls);
        ledger_.on_halt = [this] { shards_.notify_all(); };
    }
    if (around_.make_committer) recover_commit(options);
    resume_parts(options);
    make_endpoints();
    refuse_overwriting();

    for (const Edge& edge : layout_.edges) channels_.emplace_back(layout_, edge, shards_);
    try {
        for (unsigned shard = 0; shard < shards_.size(); ++shard) staff(shard);
        conductor_.emplace(Conductor::Members{shards_[0], feed_, *settler_, *storage_, snapshot_, around_.snapshots,
                                              sinks_, committer_.get(), [this] { return records_written(); }},
                           options);
        begin();
    } catch (...) {
        for (unsigned shard = 0; shard < shards_.size(); ++shard) shards_[shard].destroy_coroutines();
        throw;
    }
}

void Execution::close() noexcept {
    if (committer_) committer_->abandon();
    for (unsigned shard = 0; shard < shards_.size(); ++shard) shards_[shard].cancel_transfers();
    around_.platform.end_offloads();
    for (unsigned shard = 0; shard < shards_.size(); ++shard) shards_[shard].destroy_coroutines();
    storage_->close();
    for (Crew& crew : crews_) {
        crew.keeper->let_go();
        crew.inquiries.close();
    }
    sinks_.clear();
    if (committer_) committer_->close();
    feed_.close();
}

void Execution::recover_commit(const RunOptions& options) {
    SnapshotStore* const store = around_.snapshots;
    const std::string folder = store != nullptr ? store->name() : "";
    CommitterSetup setup{graph_->name, folder, can_run_again(*graph_), budget().queues, options.reset};
    if (store != nullptr && store->last()) setup.last = store->last()->receipt();
    if (store != nullptr && store->prepared()) setup.prepared = store->prepared()->receipt();
    committer_ = around_.make_committer(setup);
    if (store != nullptr && committer_->receipt() == setup.prepared) store->confirm();
}

void Execution::resume_parts(const RunOptions& options) {
    std::vector<Part> parts;
    for (const Node& node : graph_->nodes) {
        if (node.role) parts.push_back({*node.role, node.name, node.definition, node.description});
    }
    parts.push_back({Role::rejects, "rejects", "file"});
    if (committer_) parts.push_back({.role = Role::commit, .saved = committer_->receipt()});
    snapshot_ = resume(std::move(parts), around_.snapshots, options.reset);
    is_resumed_ = snapshot_.epoch != 0;
    was_finished_ = snapshot_.is_finished;

    Part* next = snapshot_.parts.data();
    for (const Node& node : graph_->nodes) part_of_.push_back(node.role ? next++ : nullptr);
    rejects_part_ = next;
    for (const auto& [table, follower] : tables_and_followers(*graph_)) {
        if (is_resumed_ && !was_finished_)
            check_follower(*part_of_[table], *part_of_[follower], around_.snapshots->name());
    }

    state::StoreOptions store{.memory_bytes = budget().store, .direct_io = options.direct_io};
    if (around_.snapshots != nullptr) store.folder = around_.snapshots->working_folder();
    if (snapshot_.store_epoch != 0) store.snapshot = around_.snapshots->store_folder(snapshot_.store_epoch);
    storage_.emplace(around_.open_store, std::move(store), shards_, snapshot_.epoch);
    for (const state::TableId first : snapshot_.abandoned) storage_->drop(first, tables_per_step);
}

void Execution::make_endpoints() {
    const std::string state_folder = around_.snapshots != nullptr ? around_.snapshots->name() : "";
    const bool is_endless = has_source(*graph_, Supply::endless);
    const auto make_sink = [&](const auto& make, Part& part) {
        sinks_.push_back(make({around_.platform, part.name, state_folder, was_finished_, part.saved, is_endless,
                               committer_.get(), can_run_again(*graph_)}));
        if (is_endless && !part.saved) part.saved = sinks_.back()->save();
        return sinks_.back().get();
    };
    std::vector<std::string> outputs;
    for (NodeId id = 0; id < graph_->nodes.size(); ++id) {
        const Node& node = graph_->nodes[id];
        sink_of_.push_back(node.make_sink ? make_sink(node.make_sink, *part_of_[id]) : nullptr);
        if (node.make_sink) std::ranges::copy(sinks_.back()->paths(), std::back_inserter(outputs));
    }
    const std::vector<std::string> rejects = make_sink(around_.make_rejects, *rejects_part_)->paths();
    for (NodeId id = 0; id < graph_->nodes.size(); ++id) {
        const Node& node = graph_->nodes[id];
        if (!node.make_source) continue;
        std::vector<Source*> earlier(feed_.source_count());
        for (std::size_t source = 0; source < earlier.size(); ++source) earlier[source] = &feed_.source(source);
        feed_.add(id, node.read_after, *part_of_[id], [&](const std::optional<std::string>& saved) {
            return node.make_source({around_.platform, node.name, shards_, budget().chunk, state_folder, saved,
                                     budget().queues, outputs, rejects, earlier, [this] { feed_.changed_here(); }});
        });
        if (node.live_time.stamps_arrivals || node.live_time.moves_watermark())
            feed_.add_clock(node.live_time, around_.platform);
    }
}

void refuse_to_write_input(const std::string& path) {
    throw Error(render({.place = path,
                        .message = "the job reads this file, and so may not write it",
                        .help = "write to another path, which no source's pattern matches"}));
}

void Execution::refuse_overwriting() const {
    runtime::FileSystem& files = around_.platform.files();
    std::vector<runtime::FileStatus> inputs;
    for (std::size_t source = 0; source < feed_.source_count(); ++source) {
        std::ranges::copy(feed_.source(source).files(), std::back_inserter(inputs));
    }
    std::vector<std::pair<runtime::FileStatus, std::filesystem::path>> outputs;
    for (const auto& sink : sinks_) {
        for (const std::string& path : sink->paths()) {
            const std::optional<runtime::FileStatus> file = files.status(path);
            if (file && std::ranges::any_of(inputs, [&](const auto& input) { return input.is_same_file(*file); })) {
                refuse_to_write_input(path);
            }
            const std::optional<runtime::FileStatus> folder = files.status(runtime::folder_of(path));
            if (!folder) continue;
            const std::filesystem::path name = std::filesystem::path(path).filename();
            if (std::ranges::any_of(outputs, [&](const auto& other) {
                    return other.first.is_same_file(*folder) && other.second == name;
                })) {
                throw Error(render({.place = path,
                                    .message = "the job would write this file twice",
                                    .help = "give each sink, and the rejects, a path of its own"}));
            }
            outputs.emplace_back(*folder, name);
        }
    }
}

/// The most urgent coroutines come first. Later stages go before earlier ones, so that records leave before more come.
void Execution::staff(unsigned index) {
    runtime::Shard& shard = shards_[index];
    Crew& crew = crews_[index];
    crew.keeper = std::make_unique<state::Keeper>(shard, *storage_, budget().tables, budget().resident);
    if (index == 0) shard.spawn(conduct());
    const auto needs_ticks = [](const Node& node) { return node.reads_clock || node.live_time.moves_watermark(); };
    if (index == 0 && std::ranges::any_of(graph_->nodes, needs_ticks)) shard.spawn(tick());
    for (std::size_t sink = 0; index == 0 && sink < sinks_.size(); ++sink) shard.spawn(pump(*sinks_[sink]));
    if (index == 0 && makes_calls(*graph_)) shard.spawn(limit_stop());
    shard.spawn(crew.keeper->run());
    shard.spawn(crew.inquiries.serve(shard));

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
        shard.spawn(run_stage(shard, crew.inboxes.emplace_back(stage, inputs, index, shards_.size()), chain));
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
                          .counts = crew.counts,
                          .gauges = meters_.add_gauges(link.node),
                          .budget = budget(),
                          .name = meters_.name_of(link.node),
                          .rank = static_cast<std::uint16_t>(link.node + 1),
                          .part = part_of_[link.node],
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
        if (link.kind == Link::Kind::main) readers.emplace_back(link.node, chain.size());
        if (link.kind != Link::Kind::main) continue;
        for (const MakeOperator& make : node.output_watchers) chain.push_back(make(setup));
        if (const state::HotTable* table = chain.back()->table()) crew.tables[link.node] = table;
        if (auto* const inspectable = dynamic_cast<Inspectable*>(chain.back().get()))
            crew.inspectables[link.node] = inspectable;
    }

    std::vector<Channel*> outputs;
    outputs.reserve(stage.outputs.size());
    for (const std::size_t edge : stage.outputs) outputs.push_back(&channels_[edge]);
    if (outputs.empty()) {
        chain.push_back(std::make_unique<Settler>(shards_[0], feed_, ledger_, *sinks_.back(), *rejects_part_));
        settler_ = static_cast<Settler*>(chain.back().get());
    } else {
        chain.push_back(std::make_unique<Outbox>(std::move(outputs), shards_[shard]));
    }
    for (const auto& [node, place] : readers) meters_.add_reader(node, *chain[place]);
    return {chain.data(), ledger_};
}

/// All checks have passed, and only from here on is anything changed.
void Execution::begin() {
    if (was_finished_) {
        for (const auto& sink : sinks_) sink->publish();
        return end();
    }
    if (around_.snapshots != nullptr) {
        around_.snapshots->begin();
        if (snapshot_ != around_.snapshots->last()) around_.snapshots->commit(snapshot_);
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
        std::ranges::any_of(graph_->nodes, [](const Node& node) { return node.live_time.follows_arrivals; });
    while (true) {
        const runtime::Duration past(is_aligned ? around_.platform.wall_clock() : 0);
        const runtime::Duration due = around_.platform.steady_clock() + tick_every - past % tick_every;
        co_await shards_[0].until(never, due);
        feed_.tick();
    }
}

/// A call may never end, so a stop waits only so long. What cannot be read again is worth waiting for while calls do
/// end.
Task<> Execution::limit_stop() {
    const auto is_stopping = [this] { return conductor_->is_stopping().load(); };
    co_await shards_[0].until(is_stopping);
    const bool is_patient =
        has_source(*graph_, Supply::passing) || (around_.snapshots == nullptr && !can_run_again(*graph_));
    const auto never = [] { return false; };
    while (!has_cut_calls_) {
        const std::uint64_t ended = sum_of(&Counts::calls_ended);
        const runtime::Duration due = around_.platform.steady_clock() + std::max(stop_grace_, runtime::Duration(100));
        co_await shards_[0].until(never, due);
        has_cut_calls_ = is_calling() && (!is_patient || sum_of(&Counts::calls_ended) == ended);
    }
    end();
}

bool Execution::is_calling() const {
    const std::uint64_t started = sum_of(&Counts::calls_started);
    return started > sum_of(&Counts::calls_ended);
}

std::uint64_t Execution::sum_of(std::atomic<std::uint64_t> Counts::* count) const {
    std::uint64_t sum = 0;
    for (const Crew& crew : crews_) sum += crew.counts.*count;
    return sum;
}

std::uint64_t Execution::records_written() const {
    return settler_->bad + settler_->late + sum_of(&Counts::records_out);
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
                    .state_entries_read = storage_->entries_read,
                    .state_entries_written = storage_->entries_written,
                    .shards = shards_.size(),
                    .elapsed = std::min(ended_.load(), around_.platform.steady_clock()) - started_,
                    .resumed = is_resumed_,
                    .already_finished = was_finished_,
                    .stopped = conductor_->was_stopped() || has_cut_calls_};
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
    if (has_cut_calls_) {
        summary.warnings.emplace_back(
            "calls of map_async outlasted the `stop_grace` and were destroyed, so the job ended without a last "
            "checkpoint");
    }
    report_sources(summary);
    for (const auto& sink : sinks_) sink->report(summary);
    if (committer_) committer_->report(summary);
    meters_.report(settler_->refusals(), summary);
    summary.latency = feed_.stopwatch.read();
    summary.checkpoint = conductor_->checkpoint_times();
    summary.memory = {memory_bytes_, runtime::resident_memory(), storage_->disk_bytes()};
    summary.is_busy = feed_.stopwatch.has_unsettled();
    return summary;
}

void Execution::report_sources(Summary& summary) const {
    for (const Node& node : graph_->nodes) {
        if (!node.make_source) continue;
        const std::size_t number = summary.sources.size();
        const std::uint64_t read_by_others = summary.bytes_in;
        const std::uint64_t expected_by_others = summary.bytes_expected;
        feed_.source(number).report(summary);
        SourceMetrics metrics{.name = node.name, .has_ended = feed_.has_ended(number)};
        if (const std::uint64_t expected = summary.bytes_expected - expected_by_others; expected != 0)
            metrics.lag_bytes = expected - std::min(expected, summary.bytes_in - read_by_others);
        feed_.source(number).measure(metrics);
        summary.sources.push_back(std::move(metrics));
    }
}

std::optional<std::string> Execution::get(NodeId node, std::string_view key, const std::function<void()>& step) {
    KEYLINE_CHECK(crews_.front().tables.contains(node));
    const bool is_word = crews_.front().tables.at(node)->kind().layout.word_keys;
    const unsigned shard = state::owner_of(state::group_of_bytes(key, is_word), shards_.size());
    Keys keys(is_word);
    keys.add(key);
    Crew& crew = crews_[shard];
    const Inquiries::Answer answer =
        wait_for_answer(shard, crew.inquiries.ask(*crew.tables.at(node), std::move(keys)), step);
    return answer ? std::optional<std::string>(own_state(node, *answer)) : std::nullopt;
}

bool Execution::scan(NodeId node, const detail::VisitEntry& visit, const std::function<void()>& step) {
    const auto visit_entry = [&](std::string_view key, std::string_view entry) {
        return visit(key, own_state(node, entry));
    };
    for (unsigned shard = 0; shard < shards_.size(); ++shard) {
        const auto consult = [&](const std::function<void()>& work, Venue venue) {
            const auto errand = [&] { return venue == Venue::aside ? shards_[shard].offload(work) : at_once(work); };
            wait_for_answer(shard, crews_[shard].inquiries.ask(errand, work), step);
        };
        if (!scan_groups(*crews_[shard].tables.at(node), state::first_group_of(shard, shards_.size()),
                         state::first_group_of(shard + 1, shards_.size()), consult, visit_entry))
            return false;
    }
    return true;
}

Inquiries::Answer Execution::wait_for_answer(unsigned shard, std::future<Inquiries::Answer> asked,
                                             const std::function<void()>& step) const {
    shards_[shard].notify();
    while (step && asked.wait_for(runtime::Duration::zero()) != std::future_status::ready) step();
    return asked.get();
}

/// The front end's part of an encoded entry.
std::string_view Execution::own_state(NodeId node, std::string_view entry) const {
    return graph_->nodes[node].needs_timed_input ? TimedCellType::encoded_state(entry) : entry;
}

/// Windows know what is in the store only once they have had a batch, and their combiners may hold records.
bool Execution::brings_up_to_date(NodeId window, runtime::Duration deadline) {
    auto* const orders = static_cast<FlushOrders*>(shared_[window].get());
    const std::uint64_t order = orders != nullptr ? ++orders->given : 0;
    const auto has_arrived = [&](const FlushOrders::Served& served) {
        return served.order >= order && feed_.stopwatch.has_settled(served.chunk);
    };
    for (runtime::Duration pause(100);; pause = std::min<runtime::Duration>(2 * pause, tick_every)) {
        if (orders != nullptr ? std::ranges::all_of(orders->served, has_arrived) : feed_.stopwatch.has_settled(0))
            return true;
        if (is_over_ || around_.platform.steady_clock() > deadline) return false;
        feed_.tick();
        std::this_thread::sleep_for(pause);
    }
}

void Execution::inspect(NodeId node, std::string_view key, VisitState visit, runtime::Duration patience) {
    const runtime::Duration deadline = around_.platform.steady_clock() + patience;
    const auto no_answer = [&] { return Error(is_over_ ? "the job has stopped" : "the job did not answer in time"); };
    if (!crews_.front().tables.contains(node) && !brings_up_to_date(node, deadline)) throw no_answer();

    const bool is_word = crews_.front().inspectables.at(node)->has_word_keys();
    const unsigned shard = state::owner_of(state::group_of_bytes(key, is_word), shards_.size());
    Keys keys(is_word);
    keys.add(key);
    std::future<Inquiries::Answer> asked = crews_[shard].inquiries.ask(
        std::bind_front(&Inspectable::inspect, crews_[shard].inspectables.at(node), std::move(keys), std::move(visit)));
    shards_[shard].notify();
    if (asked.wait_for(deadline - around_.platform.steady_clock()) != std::future_status::ready) throw no_answer();
    try {
        asked.get();
    } catch (...) {
        throw as_error(std::current_exception());
    }
}

Error as_error(const std::exception_ptr& thrown) {
    try {
        std::rethrow_exception(thrown);
    } catch (const std::bad_alloc&) {
        return Error("out of memory; give the job a smaller budget");
    } catch (const std::exception& failure) {
        return Error(failure.what());
    } catch (const detail::StoreFailure& failure) {
        return Error(failure.message);
    } catch (...) {
        return Error("a function of the job threw something that is no std::exception");
    }
}

}  // namespace keyline::dataflow
