#pragma once

#include <algorithm>
#include <cstddef>

namespace keyline {

/// How one memory budget is shared out.
struct Budget {
    Budget(std::size_t bytes, unsigned shards)
        : tables(std::max(std::max(bytes / 100 * 72 / shards, shard_overhead) - shard_overhead, bytes / 5 / shards)),
          combiners(std::min<std::size_t>(bytes / 100 * 4 / shards, 32 << 20)),
          recycled(std::min<std::size_t>(bytes / 100 * 4 / shards, 16 << 20)),
          store(bytes / 100 * 14),
          writers(std::clamp<std::size_t>(bytes >> 25, 2, 32)),
          in_flight(std::min<std::size_t>(bytes / 100 * 3, (2 << 20) * std::size_t{shards})),
          decoded(bytes / 100 * 12),
          chunk(std::clamp<std::size_t>(in_flight / shards / (bytes < (256 << 20) ? 16 : 4), 4 << 10, 256 << 10)) {}

    /// Takes the queues of this many connections to Kafka out of the tables' share.
    void set_aside_queues(std::size_t connections, unsigned shards) {
        queues = std::min<std::size_t>(tables * shards / 3 / connections, 32 << 20);
        tables -= queues * connections / shards;
    }

    /// What a thread's allocator holds beyond what is in use.
    static constexpr std::size_t shard_overhead = 2560 << 10;

    // For each shard.
    std::size_t tables;     // Hot tables, what their states own, and entries on their way to the store.
    std::size_t combiners;  // For each of them.
    std::size_t recycled;   // Free buffers.

    // For the whole job.
    std::size_t store;       // Block cache, indexes, filters and compactions.
    std::size_t writers;     // Threads that write to the store.
    std::size_t in_flight;   // Input that is not yet through the job,
    std::size_t decoded;     // and what the first stage has made of it.
    std::size_t chunk;       // The most that a source should put in one chunk.
    std::size_t queues = 0;  // For each connection.
    /// While the process holds more than this beyond the budgets of its jobs, the tables give up some of their share.
    /// 0 leaves it unwatched.
    std::size_t resident = 0;
};

}  // namespace keyline
