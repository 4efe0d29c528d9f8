#pragma once

#include "runtime/platform.hpp"

namespace keyline::state {

/// The tables can count only what they ask for, and how much an allocator holds on top of that depends on the job. This
/// watches the process instead, and says how much of one shard's share to give up.
class Pressure {
public:
    /// The `resident_target` is on top of the budgets of all running jobs. With none, nothing is ever given up.
    Pressure(runtime::Platform& platform, std::size_t share, std::size_t resident_target, unsigned shards)
        : platform_(platform), share_(share), target_(resident_target), shards_(shards) {}

    /// What the shard's tables may hold, as of the last look. It is at least half of the share, since the memory may be
    /// the host's.
    std::size_t allowance() const { return share_ - given_up_; }

    /// Cheap enough to be called for every batch.
    void look(std::size_t table_bytes);

private:
    runtime::Platform& platform_;
    const std::size_t share_;
    const std::size_t target_;
    const unsigned shards_;
    std::size_t given_up_ = 0;
    std::size_t trimmed_at_ = 0;
    runtime::Duration next_look_{};
};

}  // namespace keyline::state
