#pragma once

#include "dataflow/operator.hpp"

#include <keyline/detail/graph.hpp>

namespace keyline::dataflow {

/// How a reader of a window's state has its combiners send what they hold. It is their node's `Setup::shared`.
struct FlushOrders {
    explicit FlushOrders(unsigned shards) : served(shards) {}

    /// Each combiner obeys with the next batch that it gets.
    std::atomic<std::uint64_t> given = 0;
    /// For each shard: the last order that it has obeyed, and in which chunk.
    struct Served {
        std::atomic<std::uint64_t> order = 0;
        std::atomic<ChunkNumber> chunk = 0;
    };
    std::vector<Served> served;
};

/// Goes before a window's exchange, and sends one state for each key and slice instead of the records. It holds them
/// until a marker comes or its table has outgrown the cache. Where that reduces little, it gives each record a state of
/// its own, and looks nothing up.
std::unique_ptr<Operator> make_combiner(const detail::WindowSpec& spec, const Setup& setup);

}  // namespace keyline::dataflow
