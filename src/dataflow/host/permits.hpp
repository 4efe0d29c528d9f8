#pragma once

#include "dataflow/position.hpp"
#include "runtime/shard.hpp"

#include <mutex>

namespace keyline::dataflow {

/// The calls that one step may have under way, on all shards together. They go first to the shard with the earliest
/// chunk, since later results would only wait for that one's. Any shard may call it.
class Permits {
public:
    Permits(std::size_t count, const runtime::Shards& shards)
        : shards_(shards), free_(count), wanted_for_(shards.size(), none) {}

    /// If it fails, the shard is noted as wanting one, until it has taken one or has withdrawn.
    bool take(unsigned shard, ChunkNumber chunk);
    void withdraw(unsigned shard);
    void give_back();

    /// Changes, and those shards are notified, whenever they may succeed.
    std::uint64_t version() const { return version_.load(std::memory_order_acquire); }

private:
    static constexpr ChunkNumber none = UINT64_MAX;

    void offer();

    const runtime::Shards& shards_;
    std::mutex mutex_;
    std::size_t free_;
    std::vector<ChunkNumber> wanted_for_;
    std::atomic<std::uint64_t> version_ = 0;
};

}  // namespace keyline::dataflow
