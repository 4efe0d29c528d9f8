#pragma once

#include "dataflow/graph.hpp"

namespace keyline::dataflow {

/// Which shards run a stage, and for what.
enum class Spread : std::uint8_t {
    dealt,  // Each chunk passes on the one shard that decoded it.
    all,    // Every shard sees every frontier, and has some of the records.
    one,    // Shard 0.
};

enum class Routing : std::uint8_t {
    stay,  // Records stay on their shard.
    by_key,
    gather,
    progress,  // Only frontiers and markers travel.
};

struct Edge {
    std::size_t from = 0;  // Stages.
    std::size_t to = 0;
    Routing routing = Routing::stay;
    /// Between markers, records may overtake each other.
    bool is_unordered = false;
    /// At a fork whose branches may meet again, what this one adds to its records' tails.
    std::optional<std::uint16_t> branch;
    Timekeeping time = Timekeeping::least;
    /// As `Node::broadcasts`.
    bool broadcasts = false;
};

/// An operator in a stage.
struct Link {
    enum class Kind : std::uint8_t { main, combiner, retime, hold_back };

    NodeId node = 0;
    Kind kind = Kind::main;
    bool numbers_children = false;
    bool is_combined = false;
    bool has_one_watermark = false;
    bool follows_time = false;
    /// As `Setup::lag`. For `hold_back`, what it takes off its records' watermarks.
    Micros lag = 0;
    std::vector<Wakes> wakes;
    std::optional<NodeId> partitioned_source;
};

/// A chain of operators that one coroutine runs on each of its shards.
struct Stage {
    Spread spread = Spread::dealt;
    std::optional<NodeId> source;
    std::vector<std::size_t> inputs;  // Edges.
    std::vector<Link> links;
    std::vector<std::size_t> outputs;
    /// Its input is ordered by time. One lane may then be unable to say how far it has got until its chunk ends, which
    /// it never would if the others were held up for credit.
    bool lends_credit = false;
};

/// A graph cut into stages, each after those that feed it. The last stage has no links: it hears from the end of every
/// chain, and so knows what has been through the whole job.
struct Layout {
    std::vector<Stage> stages;
    std::vector<Edge> edges;
};

/// The sources in `with_one_partition` get one watermark, like a file, so that timers fire among their records.
Layout lay_out(const Graph& graph, unsigned shards, std::span<const NodeId> with_one_partition);

}  // namespace keyline::dataflow
