#pragma once

#include "dataflow/committer.hpp"
#include "dataflow/graph.hpp"

namespace keyline::dataflow {

/// Finds the checkpoint that a run starts from, and each node's part of it. The run then keeps `snapshot` up to date.
class Recovery {
public:
    /// `store` is null if the job keeps no state, and `make_committer` unset unless a sink needs one. Throws `Error` if
    /// the job cannot go on from what is saved.
    Recovery(const Graph& graph, const std::vector<std::string>& reset, SnapshotStore* store,
             const MakeCommitter& make_committer, const Budget& budget);

    /// Empty if the job keeps no state.
    const std::string& folder() const { return folder_; }
    bool is_resumed() const { return is_resumed_; }
    /// The checkpoint is the end of the job.
    bool was_finished() const { return was_finished_; }

    /// Null if the node saves nothing.
    Part* part_of(NodeId node) const { return part_of_[node]; }
    Part& rejects_part() const { return *rejects_part_; }

    std::unique_ptr<Committer> committer;
    Snapshot snapshot;

private:
    std::string folder_;
    bool is_resumed_ = false;
    bool was_finished_ = false;
    std::vector<Part*> part_of_;
    Part* rejects_part_ = nullptr;
};

}  // namespace keyline::dataflow
