#include "dataflow/run/layout.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace keyline::dataflow {
namespace {

/// What is known of a node's output.
struct Stream {
    std::size_t stage = 0;
    /// Each record is on the shard that owns its key.
    bool is_partitioned = false;
    /// How many nodes that emit by time it has passed, on the longest way.
    int depth = 0;
    /// The node that gave its records their watermarks, or their source. Unset if they are not in the order of those.
    std::optional<NodeId> clock;
    /// How far behind that clock its watermarks are.
    Micros lag = 0;
    /// It has the rows of a lookup's table, which are not of that clock.
    bool has_foreign_records = false;
    /// Some of its records have the watermarks of their partitions.
    bool has_partition_clocks = false;
};

/// For each edge, the branches of the same fork that have to come before it.
using Precedence = std::vector<std::vector<std::size_t>>;

class Planner {
public:
    Planner(const Graph& graph, unsigned shards, std::span<const NodeId> with_one_partition)
        : nodes_(graph.nodes), shards_(shards), with_one_partition_(with_one_partition), readers_(nodes_.size()) {
        for (NodeId id = 0; id < nodes_.size(); ++id) {
            for (const NodeId input : nodes_[id].inputs) readers_[input].push_back(id);
        }
    }

    Layout plan() && {
        for (NodeId id = 0; id < nodes_.size(); ++id) streams_.push_back(place(id));
        number_branches();
        mark_numbered_children();
        const std::size_t last = add_stage(Spread::one);
        layout_.stages[last].lends_credit = true;
        for (std::size_t stage = 0; stage < last; ++stage) {
            if (layout_.stages[stage].outputs.empty()) connect(stage, last, Routing::progress);
        }
        return std::move(layout_);
    }

private:
    Stream place(NodeId id) {
        const Node& node = nodes_[id];
        if (node.is_source()) {
            const std::size_t stage = add_stage(Spread::dealt);
            layout_.stages[stage].source = id;
            return {.stage = stage, .clock = id};
        }
        if (node.inputs.size() > 1) return merge(id);

        Stream stream = streams_[node.inputs.front()];
        const bool is_fork = readers_[node.inputs.front()].size() > 1;
        const std::optional<Routing> routing = routing_for(node, stream);
        const bool is_combined = routing == Routing::by_key && node.make_combiner;
        const bool is_retimed = node.needs_timed_input && stream.depth == 0;
        if (is_combined) {
            // A combiner has to see every marker, to pass on what it holds in time.
            if (is_fork || spread_of(stream) != Spread::all) follow(stream, Routing::stay, Spread::all);
            add_link(stream, {id, Link::Kind::combiner});
        }
        if (routing) {
            follow(stream, *routing, routing == Routing::gather ? Spread::one : Spread::all);
            layout_.edges.back().is_unordered = is_combined;
            layout_.edges.back().broadcasts = node.broadcasts;
            stream.is_partitioned = routing == Routing::by_key;
        } else if (is_fork) {
            follow(stream, Routing::stay, spread_of(stream));
        }
        if (node.needs_timed_input && stream.has_foreign_records) stream.clock.reset();
        if (is_retimed) add_link(stream, {id, Link::Kind::retime});

        std::optional<NodeId> partitioned_source;
        if (node.role == Role::watermark) {
            if (stream.depth != 0) stream.clock.reset();
            if (stream.clock && (nodes_[*stream.clock].source.has_partitions ||
                                 nodes_[*stream.clock].source.live_time.moves_watermark()))
                partitioned_source = stream.clock;
            // The records of several partitions are not in the order of their watermarks.
            if (partitioned_source && std::ranges::count(with_one_partition_, *partitioned_source) == 0)
                stream.clock.reset();
            if (stream.clock) stream.clock = id;
            stream.has_partition_clocks = partitioned_source.has_value();
        }
        Link link{.node = id,
                  .is_combined = is_combined,
                  .has_one_watermark = stream.clock.has_value(),
                  .follows_time = stream.depth != 0,
                  .lag = stream.lag,
                  .partitioned_source = partitioned_source};
        if ((node.emits_by_time && !node.wakes) || node.has_clock_timers || node.hold == end_of_time)
            stream.clock.reset();
        if (node.starts_clock) stream.clock = id;
        stream.lag = stream.clock && !node.starts_clock ? delayed(stream.lag, node.hold) : 0;
        stream.has_foreign_records = false;
        if (node.role == Role::watermark) link.wakes = wakes_after(id);
        if (node.make && (node.role != Role::watermark || !link.wakes.empty())) add_link(stream, std::move(link));
        stream.is_partitioned &= !node.sets_keys;
        stream.depth += node.emits_by_time ? 1 : 0;
        return stream;
    }

    std::optional<Routing> routing_for(const Node& node, const Stream& input) const {
        const Spread spread = spread_of(input);
        if (shards_ == 1) return std::nullopt;
        if (node.placement == Placement::by_key && (!input.is_partitioned || node.broadcasts)) return Routing::by_key;
        if (node.placement == Placement::one_shard && spread != Spread::one) return Routing::gather;
        if (node.placement == Placement::whole_chunks && spread == Spread::all) return Routing::gather;
        return std::nullopt;
    }

    Stream merge(NodeId id) {
        const Node& node = nodes_[id];
        std::vector<Stream> inputs;
        inputs.reserve(node.inputs.size());
        for (const NodeId input : node.inputs) inputs.push_back(streams_[input]);
        Stream merged = clock_of_merge(node, inputs);
        for (Stream& input : inputs) {
            const bool is_retimed = input.depth == 0 && merged.depth != 0;
            const Micros held_back = merged.clock ? merged.lag - input.lag : 0;
            if (is_retimed || held_back != 0) follow(input, Routing::stay, spread_of(input));
            if (is_retimed) add_link(input, {id, Link::Kind::retime});
            if (held_back != 0) add_link(input, {.node = id, .kind = Link::Kind::hold_back, .lag = held_back});
        }
        const auto alike = [&](const Stream& input) { return spread_of(input) == spread_of(inputs.front()); };
        const Spread spread = std::ranges::all_of(inputs, alike) ? spread_of(inputs.front()) : Spread::all;
        // To take the least of several watermarks, a shard has to see all their markers.
        const auto has_watermark = [&](const Stream& input) {
            return input.has_partition_clocks || (input.clock && nodes_[*input.clock].role == Role::watermark);
        };
        const bool has_clocks = !merged.clock && std::ranges::any_of(inputs, has_watermark);
        merged.stage = add_stage(spread == Spread::dealt && has_clocks ? Spread::all : spread);
        merged.has_partition_clocks = std::ranges::any_of(inputs, &Stream::has_partition_clocks);
        merged.is_partitioned = std::ranges::all_of(inputs, &Stream::is_partitioned);
        layout_.stages[merged.stage].lends_credit = merged.depth != 0;
        for (std::size_t number = 0; number < inputs.size(); ++number) {
            connect(inputs[number].stage, merged.stage, Routing::stay);
            if (number < node.tables) layout_.edges.back().time = node.table_time;
        }
        return merged;
    }

    static Stream clock_of_merge(const Node& node, std::span<const Stream> inputs) {
        const auto timed = inputs.subspan(node.table_time == Timekeeping::ignored ? node.tables : 0);
        Stream merged{.depth = std::ranges::max(inputs, {}, &Stream::depth).depth};
        const auto is_alike = [&](const Stream& input) { return input.clock == inputs.back().clock; };
        merged.has_foreign_records = !std::ranges::all_of(inputs, is_alike);
        // Once streams are ordered by time, their frontiers are taken to tell the time.
        if (!std::ranges::all_of(merged.depth == 0 ? timed : inputs, is_alike)) return merged;
        merged.clock = inputs.back().clock;
        merged.lag = std::ranges::max(timed, {}, &Stream::lag).lag;
        return merged;
    }

    std::vector<Wakes> wakes_after(NodeId watermark) const {
        std::vector<Wakes> wakes;
        std::set<NodeId> reached{watermark};
        for (const NodeId id : reached) {  // Readers have higher numbers, so the loop comes to each that is added.
            if (id != watermark && nodes_[id].role == Role::watermark) continue;
            if (nodes_[id].wakes) wakes.push_back(nodes_[id].wakes);
            reached.insert(readers_[id].begin(), readers_[id].end());
        }
        return wakes;
    }

    /// Numbers the branches of each fork in the order in which merges list them, the last merge first.
    void number_branches() {
        std::vector<std::size_t> merged;
        Precedence goes_after(layout_.edges.size());
        for (const Stage& stage : layout_.stages | std::views::reverse) {
            if (stage.inputs.size() < 2) continue;
            merged.insert(merged.end(), stage.inputs.begin(), stage.inputs.end());
            if (layout_.edges[stage.inputs.front()].time != Timekeeping::least) put_tables_first(stage, goes_after);
        }
        std::vector<std::uint16_t> next_branch(layout_.stages.size());
        for (const std::size_t edge : edges_leading_to(merged)) number_branch(edge, goes_after, next_branch);
    }

    /// A lookup's results depend on its tables having a record first, whatever a later merge lists.
    void put_tables_first(const Stage& lookup, Precedence& goes_after) const {
        const std::span inputs = lookup.inputs;
        const std::vector<std::size_t> of_tables = edges_leading_to(inputs.first(inputs.size() - 1));
        for (const std::size_t edge : edges_leading_to(inputs.last(1))) {
            if (std::ranges::count(of_tables, edge) != 0) continue;
            for (const std::size_t other : of_tables) {
                if (layout_.edges[other].from == layout_.edges[edge].from) goes_after[edge].push_back(other);
            }
        }
    }

    void number_branch(std::size_t number, Precedence& goes_after, std::vector<std::uint16_t>& next_branch) {
        for (const std::size_t earlier : std::exchange(goes_after[number], {}))
            number_branch(earlier, goes_after, next_branch);
        Edge& edge = layout_.edges[number];
        if (!edge.branch && layout_.stages[edge.from].outputs.size() > 1) edge.branch = next_branch[edge.from]++;
    }

    /// These edges and all upstream of them, depth first.
    std::vector<std::size_t> edges_leading_to(std::span<const std::size_t> ends) const {
        std::vector<std::size_t> found;
        std::vector<bool> seen(layout_.edges.size());
        for (std::vector<std::size_t> upstream(ends.rbegin(), ends.rend()); !upstream.empty();) {
            const std::size_t number = upstream.back();
            upstream.pop_back();
            if (seen[number]) continue;
            seen[number] = true;
            found.push_back(number);
            const std::vector<std::size_t>& inputs = layout_.stages[layout_.edges[number].from].inputs;
            upstream.insert(upstream.end(), inputs.rbegin(), inputs.rend());
        }
        return found;
    }

    /// Children have to be told apart only if they may reach one receiver by different ways.
    void mark_numbered_children() {
        std::vector<bool> merged_later(layout_.stages.size());
        for (std::size_t number = layout_.stages.size(); number-- > 0;) {
            Stage& stage = layout_.stages[number];
            for (const std::size_t output : stage.outputs) {
                const Edge& edge = layout_.edges[output];
                const bool merges =
                    layout_.stages[edge.to].inputs.size() > 1 ||
                    (stage.spread == Spread::all && edge.routing != Routing::stay && !edge.is_unordered);
                merged_later[number] = merged_later[number] || merges || merged_later[edge.to];
            }
            for (Link& link : stage.links) link.numbers_children = merged_later[number];
        }
    }

    Spread spread_of(const Stream& stream) const { return layout_.stages[stream.stage].spread; }
    void add_link(const Stream& stream, Link link) { layout_.stages[stream.stage].links.push_back(std::move(link)); }

    std::size_t add_stage(Spread spread) {
        layout_.stages.push_back({.spread = spread});
        return layout_.stages.size() - 1;
    }

    void connect(std::size_t from, std::size_t to, Routing routing) {
        layout_.stages[from].outputs.push_back(layout_.edges.size());
        layout_.stages[to].inputs.push_back(layout_.edges.size());
        layout_.edges.push_back({from, to, routing});
    }

    /// Moves the stream on to a new stage.
    void follow(Stream& stream, Routing routing, Spread spread) {
        const std::size_t stage = add_stage(spread);
        layout_.stages[stage].lends_credit = stream.depth != 0;
        connect(std::exchange(stream.stage, stage), stage, routing);
    }

    const std::vector<Node>& nodes_;
    unsigned shards_;
    std::span<const NodeId> with_one_partition_;
    std::vector<std::vector<NodeId>> readers_;
    std::vector<Stream> streams_;
    Layout layout_;
};

}  // namespace

Layout lay_out(const Graph& graph, unsigned shards, std::span<const NodeId> with_one_partition) {
    return Planner(graph, shards, with_one_partition).plan();
}

}  // namespace keyline::dataflow
