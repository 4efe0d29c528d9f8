#pragma once

#include "state/store.hpp"
#include "state/store_key.hpp"

#include <optional>
#include <string>
#include <vector>

namespace keyline::dataflow {

/// Stored as numbers, so only add to the end.
enum class Role : std::uint8_t { source, watermark, step, sink, rejects, commit };

std::string_view name_of(Role role);

/// Each step may use this many table numbers, from its first.
inline constexpr state::TableId tables_per_step = 4;

/// What one node has in a checkpoint. It belongs to its role and its name.
struct Part {
    Role role = Role::step;
    std::string name;
    std::string definition;
    /// What its front end needs in order to show its state without the job.
    std::string description;
    state::TableId first_table = 0;
    /// All but its tables. Unset until it has been through a barrier.
    std::optional<std::string> saved;

    friend bool operator==(const Part&, const Part&) = default;
};

/// A checkpoint, apart from the store's own snapshot.
struct Snapshot {
    std::uint64_t epoch = 0;
    /// The epoch of the store's snapshot that goes with it, or 0 if nothing has been stored.
    std::uint64_t store_epoch = 0;
    /// All input has been read and all output written.
    bool is_finished = false;
    state::TableId next_table = 0;
    /// The first tables of steps that were reset, if the store's snapshot still has them.
    std::vector<state::TableId> abandoned;
    std::vector<Part> parts;

    /// Its `Committer`'s, if it has one.
    std::optional<std::string> receipt() const;

    friend bool operator==(const Snapshot&, const Snapshot&) = default;
};

/// Where checkpoints are kept. Calls block.
class SnapshotStore {
public:
    virtual ~SnapshotStore() = default;

    /// Its folder.
    virtual const std::string& name() const = 0;
    /// The last checkpoint that was committed before this run.
    virtual const std::optional<Snapshot>& last() const = 0;
    /// One that was prepared after it, of which only a `Committer` knows whether it was committed.
    virtual const std::optional<Snapshot>& prepared() const = 0;
    /// Where the store works, and where it puts the snapshot of an epoch.
    virtual std::string working_folder() const = 0;
    virtual std::string store_folder(std::uint64_t epoch) const = 0;

    /// Called once the run is sure to start. Removes what an interrupted checkpoint left.
    virtual void begin() = 0;
    /// When this returns, the checkpoint is the last one, whatever happens. Older ones are removed.
    virtual void commit(const Snapshot& snapshot) = 0;
    /// The same in two steps: the first makes it durable beside the last one, and the second makes it the last. That
    /// may also be the one which an earlier run prepared, before `begin`.
    virtual void prepare(const Snapshot& snapshot) = 0;
    virtual void confirm() = 0;
};

/// Throws the `Error` for saved state that the job cannot go on from.
[[noreturn]] void refuse_to_resume(const std::string& folder, const std::string& name, const std::string& cause,
                                   const std::string& remedy);

/// Throws `Error` if only one of a table and a step that follows it has saved state.
void check_follower(const Part& table, const Part& follower, const std::string& folder);

/// The snapshot from which a job with these parts starts: each has what was saved for it, in the same order. Throws
/// `Error`, with the remedy, if saved state that is not being reset has no part or another definition.
Snapshot resume(std::vector<Part> parts, const SnapshotStore* store, const std::vector<std::string>& reset);

}  // namespace keyline::dataflow
