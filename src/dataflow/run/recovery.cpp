#include "dataflow/run/recovery.hpp"

namespace keyline::dataflow {
namespace {

/// A checkpoint that was only prepared becomes the last one if its transaction turns out to have been committed.
std::unique_ptr<Committer> recover_commit(const MakeCommitter& make, CommitterSetup setup, SnapshotStore* store) {
    if (store != nullptr && store->last()) setup.last = store->last()->receipt();
    if (store != nullptr && store->prepared()) setup.prepared = store->prepared()->receipt();
    std::unique_ptr<Committer> committer = make(setup);
    if (store != nullptr && committer->receipt() == setup.prepared) store->confirm();
    return committer;
}

std::vector<Part> parts_of(const Graph& graph, const Committer* committer) {
    std::vector<Part> parts;
    for (const Node& node : graph.nodes) {
        if (node.role) parts.push_back({*node.role, node.name, node.definition, node.description});
    }
    parts.push_back({Role::rejects, "rejects", "file"});
    if (committer != nullptr) parts.push_back({.role = Role::commit, .saved = committer->receipt()});
    return parts;
}

}  // namespace

Recovery::Recovery(const Graph& graph, const std::vector<std::string>& reset, SnapshotStore* store,
                   const MakeCommitter& make_committer, const Budget& budget)
    : folder_(store != nullptr ? store->name() : "") {
    if (make_committer)
        committer =
            recover_commit(make_committer, {graph.name, folder_, can_run_again(graph), budget.queues, reset}, store);
    snapshot = resume(parts_of(graph, committer.get()), store, reset);
    is_resumed_ = snapshot.epoch != 0;
    was_finished_ = snapshot.is_finished;

    Part* next = snapshot.parts.data();
    for (const Node& node : graph.nodes) part_of_.push_back(node.role ? next++ : nullptr);
    rejects_part_ = next;
    if (!is_resumed_ || was_finished_) return;
    for (const auto& [table, follower] : tables_and_followers(graph))
        check_follower(*part_of_[table], *part_of_[follower], folder_);
}

}  // namespace keyline::dataflow
