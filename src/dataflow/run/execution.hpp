#pragma once

#include "dataflow/host/grace.hpp"
#include "dataflow/reading/state_reader.hpp"
#include "dataflow/run/conductor.hpp"
#include "dataflow/run/meters.hpp"
#include "dataflow/run/recovery.hpp"
#include "dataflow/run/stages.hpp"
#include "state/keeper.hpp"

namespace keyline::dataflow {

/// What a run takes from the layers around the core.
struct Surroundings {
    runtime::Platform& platform;
    state::OpenStore open_store;
    SnapshotStore* snapshots;  // Null if the job keeps no state.
    std::function<std::unique_ptr<Sink>(const SinkSetup&)> make_rejects;
    Budget budget;
    MakeCommitter make_committer;  // Unset unless a sink needs one.
};

/// One run of a graph: its shards with all their coroutines, ready to be stepped by threads or by a simulator.
class Execution {
public:
    /// `options` must give the shards. Throws `Error`, having changed nothing, if the job cannot start.
    Execution(std::shared_ptr<const Graph> graph, const RunOptions& options, const Surroundings& surroundings);
    Execution(const Execution&) = delete;
    Execution& operator=(const Execution&) = delete;
    /// No shard may be running.
    ~Execution() { close(); }

    const runtime::Shards& shards() const { return shards_; }
    const Budget& budget() const { return around_.budget; }

    Feed& feed() { return feed_; }
    const std::deque<Channel>& channels() const { return channels_; }

    // Any thread may call these.
    Conductor& conductor() { return *conductor_; }
    /// Set once the job has succeeded or failed. Shards then stop wherever they are.
    const std::atomic<bool>& is_over() const { return is_over_; }
    void end() noexcept;
    Summary summary() const;
    StateReader& reader() { return reader_; }
    Grace& grace() { return grace_; }

    /// Once no shard is running: closes all files, and keeps only the state for its `reader`.
    void close() noexcept;

private:
    /// What belongs to one shard, in the order in which it has to outlive the rest.
    struct Crew {
        Counts counts;
        std::unique_ptr<state::Keeper> keeper;
        std::deque<Chain> chains;
        std::deque<Inbox> inboxes;
    };

    void make_endpoints();
    void staff(unsigned shard);
    Next make_chain(const Stage& stage, unsigned shard);
    void begin();
    Task<> conduct();
    Task<> pump(Sink& sink);
    Task<> tick();
    Task<> limit_stop();
    std::uint64_t records_written() const;

    std::shared_ptr<const Graph> graph_;
    Surroundings around_;
    runtime::Shards shards_;
    std::string rejects_path_;
    runtime::Duration started_;
    std::size_t memory_bytes_;
    Layout layout_;
    Meters meters_;

    Recovery recovery_;
    state::Storage storage_;
    Ledger ledger_;
    Feed feed_;
    Grace grace_;
    std::function<void()> arrived_ = [this] { feed_.changed(); };
    std::vector<std::unique_ptr<Sink>> sinks_;  // The rejects come last.
    std::vector<Sink*> sink_of_;
    std::vector<std::shared_ptr<void>> shared_;
    std::deque<Channel> channels_;
    std::deque<Crew> crews_;
    StateReader reader_;
    Settler* settler_ = nullptr;
    std::optional<Conductor> conductor_;

    std::atomic<bool> is_over_ = false;
    std::atomic<runtime::Duration> ended_ = runtime::Duration::max();
};

}  // namespace keyline::dataflow
