#pragma once

#include "dataflow/graph.hpp"
#include "dataflow/reading/inquiries.hpp"
#include "dataflow/reading/inspection.hpp"
#include "dataflow/run/feed.hpp"

#include <keyline/detail/states_of_run.hpp>

#include <map>

namespace keyline::dataflow {

/// Lets other threads read the state of a run's steps, by asking the shards that have it.
class StateReader {
public:
    StateReader(const Graph& graph, const runtime::Shards& shards, Feed& feed, const std::atomic<bool>& is_over)
        : graph_(graph), shards_(shards), feed_(feed), is_over_(is_over), inquiries_(shards.size()) {}

    /// Before the shards start: notes a node's operator, shard by shard, with its `Setup::shared`.
    void add(NodeId node, Operator& step, const std::shared_ptr<void>& shared);
    /// A shard's coroutine, which never ends.
    Task<> serve(unsigned shard) { return inquiries_[shard].serve(shards_[shard]); }
    /// Once no shard is running. From then on, `get` and `scan` read on the calling thread.
    void close();

    // These block until the shards have answered, and throw `Error` if the store fails.
    /// The encoded state that a keyed node has for a key, if any.
    std::optional<std::string> get(NodeId node, std::string_view key);
    /// The same for all of its keys. False if the visitor ended it.
    bool scan(NodeId node, const detail::VisitEntry& visit);
    /// Has the key's shard visit the states that any node with state has for it. Throws `Error` if the job has stopped
    /// or takes longer, and in that case `visit` may yet be called.
    void inspect(NodeId node, std::string_view key, VisitState visit, runtime::Duration patience);

    /// For a simulator: `get` and `scan` call it in place of blocking.
    std::function<void()> step_shards;

private:
    struct Step {
        std::vector<Inspectable*> on_shards;
        const std::shared_ptr<void>* shared = nullptr;
    };

    /// The key alone, and the shard that owns it.
    std::pair<Keys, unsigned> locate(NodeId node, std::string_view key) const;
    void consult(unsigned shard, Inquiries::Errand errand, std::function<void()> instead);
    std::string_view own_state(NodeId node, std::string_view entry) const;
    bool brings_up_to_date(NodeId window, runtime::Duration deadline);
    runtime::Duration now() const { return shards_[0].platform().steady_clock(); }

    const Graph& graph_;
    const runtime::Shards& shards_;
    Feed& feed_;
    const std::atomic<bool>& is_over_;
    std::map<NodeId, Step> steps_;
    std::vector<Inquiries> inquiries_;
};

}  // namespace keyline::dataflow
