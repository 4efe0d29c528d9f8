#pragma once

#include "checkpoint/state_folder.hpp"
#include "dataflow/run/execution.hpp"

namespace keyline::io {

/// A run with its state folder and its rejects file, on any platform. Nothing steps its shards yet.
class Launch {
public:
    /// `options` must give the shards. A simulation may put another committer in the place of Kafka's.
    Launch(const std::shared_ptr<const detail::Graph>& graph, RunOptions options, Budget budget,
           runtime::Platform& platform, state::OpenStore open_store,
           const dataflow::MakeCommitter& make_committer = {});

    dataflow::Execution& execution() { return *execution_; }
    /// As `Execution::close`, and unlocks the state folder.
    void close() noexcept {
        execution_->close();
        folder_.reset();
    }
    bool keeps_state() const { return folder_.has_value(); }

private:
    std::optional<checkpoint::StateFolder> folder_;
    std::optional<dataflow::Execution> execution_;
};

}  // namespace keyline::io
