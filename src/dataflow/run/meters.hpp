#pragma once

#include "dataflow/run/outline.hpp"
#include "dataflow/run/settler.hpp"

#include <deque>
#include <set>

namespace keyline::dataflow {

/// Adds up what the shards count for each node, and gives it by the steps that the job's author knows. It is filled
/// before the shards start, and then any thread may read it.
class Meters {
public:
    explicit Meters(const Graph& graph);

    /// How messages call a node: as its step. Only a front end that lists its steps may name a part otherwise.
    std::string_view name_of(NodeId node) const;

    /// A place for what one of the node's operators shows of itself.
    Gauges& add_gauges(NodeId node) { return nodes_[node].gauges.emplace_back(); }
    /// Says that on some shard, this operator is given all that the node emits.
    void add_reader(NodeId node, const Operator& reader) { nodes_[node].readers.push_back(&reader); }

    /// Adds the sources and the steps.
    void report(const Feed& feed, const Settler::RefusalsByName& refusals, Summary& summary) const;

private:
    struct Metered {
        std::optional<std::size_t> step;
        std::vector<const Operator*> readers;  // None if it only moves records.
        std::deque<Gauges> gauges;
    };
    /// A watermark, and what holds it there.
    struct Held {
        Micros time = end_of_time;
        const SourceMetrics* source = nullptr;
        bool awaits_end = false;
    };

    /// The nodes whose output is the step's input. A source is its own.
    std::set<NodeId> feeders_of(const StepOutline& step) const;
    void report_sources(const Feed& feed, Summary& summary) const;
    std::vector<std::uint64_t> count_outputs() const;
    /// For each node, the watermark that it sets or is given.
    std::vector<Held> find_watermarks(const std::vector<SourceMetrics>& sources) const;
    void add_node(NodeId node, const Held& held, StepMetrics& step) const;

    const Graph& graph_;
    std::vector<StepOutline> steps_;
    std::vector<Metered> nodes_;
    std::vector<std::set<NodeId>> feeders_;  // Of each step.
};

}  // namespace keyline::dataflow
