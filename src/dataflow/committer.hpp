#pragma once

#include "runtime/reactor.hpp"

#include <keyline/running.hpp>

#include <functional>

namespace keyline::dataflow {

/// A transaction outside the job, which covers the output of some sinks and cannot be resumed after a crash. Its commit
/// is therefore that of the checkpoint too: the checkpoint is first made durable as prepared, beside the last one, and
/// the next run asks which of the two happened.
///
/// Its constructor shuts out every earlier run and finds that out. It throws `Error` if the answer is neither.
class Committer {
public:
    virtual ~Committer() = default;

    /// What a checkpoint keeps in order to be known again. At first, that of the one which the run has to start from.
    virtual std::string receipt() const = 0;

    // These are called away from the shards, once every sink has passed the barrier, or the end.
    /// Makes the receipt of the next commit.
    virtual void prepare(std::uint64_t epoch) = 0;
    /// Blocks until all that the sinks were given before then is committed. If it throws, that may have happened.
    virtual void commit() = 0;

    /// Once nothing else is called but `hurry`: takes back what is not committed, and lets go of the connection.
    virtual void close() noexcept {}

    /// False if output is visible before it is committed, and `commit` only waits for it.
    virtual bool is_transactional() const { return true; }
    /// How long a transaction may stay open between checkpoints.
    virtual runtime::Duration longest_rest() const { return runtime::Duration::max(); }

    // Any thread may call these.
    /// The job has been asked to stop, so an outage is no longer waited out.
    virtual void hurry() noexcept {}
    /// The job is over, so whatever blocks should throw.
    virtual void abandon() noexcept {}
    virtual void report(Summary& /*summary*/) const {}
};

struct CommitterSetup {
    const std::string& job_name;
    /// Empty if the job keeps no state. There is then one commit, at its end.
    const std::string& state_folder;
    /// All sources end, and give the same records to another run.
    bool can_run_again;
    std::size_t queue_bytes;
    const std::vector<std::string>& reset;
    /// The receipts of the last checkpoint and of a prepared one.
    std::optional<std::string> last;
    std::optional<std::string> prepared;
};

using MakeCommitter = std::function<std::unique_ptr<Committer>(const CommitterSetup&)>;

}  // namespace keyline::dataflow
