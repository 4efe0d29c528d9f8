#include "dataflow/run/meters.hpp"

#include "state/account.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

/// The one that is furthest behind, of those that count.
std::optional<std::uint32_t> slowest_partition(const std::vector<PartitionMetrics>& partitions) {
    std::optional<std::uint32_t> slowest;
    for (std::uint32_t number = 0; number < partitions.size(); ++number) {
        if (!partitions[number].holds_time) continue;
        if (!slowest || partitions[number].watermark < partitions[*slowest].watermark) slowest = number;
    }
    return slowest;
}

}  // namespace

Meters::Meters(const Graph& graph) : graph_(graph), steps_(outline(graph)), nodes_(graph.nodes.size()) {
    for (std::size_t step = 0; step < steps_.size(); ++step) {
        for (const NodeId node : steps_[step].nodes) nodes_[node].step = step;
    }
    for (const StepOutline& step : steps_) feeders_.push_back(feeders_of(step));
}

std::string_view Meters::name_of(NodeId node) const {
    const std::string& name = graph_.nodes[node].name;
    const std::optional<std::size_t> step = nodes_[node].step;
    const bool is_listed = !graph_.steps.empty();
    return step && (!is_listed || name.starts_with(steps_[*step].name + "/")) ? steps_[*step].name : name;
}

std::set<NodeId> Meters::feeders_of(const StepOutline& step) const {
    if (step.nodes.empty()) return {step.output};
    std::set<NodeId> feeders;
    std::set<NodeId> seen;
    for (const NodeId node : step.nodes) {
        if (graph_.nodes[node].is_source()) feeders.insert(node);
        for (std::vector<NodeId> open = graph_.nodes[node].inputs; !open.empty();) {
            const NodeId input = open.back();
            open.pop_back();
            if (!seen.insert(input).second) continue;
            if (!nodes_[input].step) {
                std::ranges::copy(graph_.nodes[input].inputs, std::back_inserter(open));
            } else if (nodes_[input].step != nodes_[node].step) {
                feeders.insert(input);
            }
        }
    }
    return feeders;
}

std::vector<std::uint64_t> Meters::count_outputs() const {
    std::vector<std::uint64_t> emitted(nodes_.size());
    // Later nodes are read first, so that no step seems to have given more than it got.
    for (NodeId id = nodes_.size(); id-- > 0;) {
        for (const Operator* reader : nodes_[id].readers) emitted[id] += reader->records_given;
    }
    for (NodeId id = 0; id < nodes_.size(); ++id) {
        if (!nodes_[id].readers.empty()) continue;
        for (const NodeId input : graph_.nodes[id].inputs) emitted[id] += emitted[input];
    }
    return emitted;
}

std::vector<Meters::Held> Meters::find_watermarks(const std::vector<SourceMetrics>& sources) const {
    std::vector<Held> watermarks(nodes_.size());
    auto next_source = sources.begin();
    for (NodeId id = 0; id < nodes_.size(); ++id) {
        const Node& node = graph_.nodes[id];
        Held& held = watermarks[id];
        if (node.is_source()) {
            const SourceMetrics& source = *next_source++;
            if (!source.has_ended) held = {start_of_time, &source, true};
        }
        const std::size_t ignored = node.table_time == Timekeeping::ignored ? node.tables : 0;
        for (const NodeId input : std::span(node.inputs).subspan(ignored)) {
            Held given = watermarks[input];
            if (given.source == nullptr) continue;
            const Micros hold = graph_.nodes[input].hold;
            given.awaits_end |= hold == end_of_time;
            given.time = given.awaits_end || given.time == start_of_time ? start_of_time : given.time - hold;
            if (given.time < held.time || (given.awaits_end && !held.awaits_end)) held = given;
        }
        if (node.role != Role::watermark || held.source == nullptr) continue;
        held.time = start_of_time;
        for (const Gauges& gauges : nodes_[id].gauges) {
            held.time = std::max(held.time, gauges.watermark.load());
            held.awaits_end = gauges.awaits_end;
        }
    }
    return watermarks;
}

void Meters::add_node(NodeId node, const Held& held, StepMetrics& step) const {
    for (const Gauges& gauges : nodes_[node].gauges) {
        if (gauges.state == nullptr) continue;
        if (!step.state) step.state.emplace();
        step.state->keys += gauges.state->keys();
        step.state->bytes += gauges.state->bytes();
    }
    const bool keeps_time = graph_.nodes[node].wakes || graph_.nodes[node].role == Role::watermark;
    if (!keeps_time || nodes_[node].readers.empty() || step.watermark) return;
    WatermarkMetrics& watermark = step.watermark.emplace();
    if (held.source == nullptr) return;
    watermark.source = held.source->name;
    watermark.awaits_end = held.awaits_end;
    if (held.time != start_of_time) watermark.time = Time(Duration(held.time));
    if (!held.awaits_end) watermark.partition = slowest_partition(held.source->partitions);
}

void Meters::report_sources(const Feed& feed, Summary& summary) const {
    for (const Node& node : graph_.nodes) {
        if (!node.is_source()) continue;
        const std::size_t number = summary.sources.size();
        const std::uint64_t read_by_others = summary.bytes_in;
        const std::uint64_t expected_by_others = summary.bytes_expected;
        feed.source(number).report(summary);
        SourceMetrics metrics{.name = node.name, .has_ended = feed.has_ended(number)};
        if (const std::uint64_t expected = summary.bytes_expected - expected_by_others; expected != 0)
            metrics.lag_bytes = expected - std::min(expected, summary.bytes_in - read_by_others);
        feed.source(number).measure(metrics);
        summary.sources.push_back(std::move(metrics));
    }
}

void Meters::report(const Feed& feed, const Settler::RefusalsByName& refusals, Summary& summary) const {
    report_sources(feed, summary);
    const std::vector<std::uint64_t> emitted = count_outputs();
    const std::vector<Held> watermarks = find_watermarks(summary.sources);
    for (std::size_t number = 0; number < steps_.size(); ++number) {
        const StepOutline& outline = steps_[number];
        StepMetrics step{.name = outline.name, .kind = outline.kind, .inputs = outline.inputs};
        step.records_out = emitted[outline.output];
        for (const NodeId feeder : feeders_[number]) step.records_in += emitted[feeder];
        std::set<std::string_view> names;
        for (const NodeId node : outline.nodes) {
            add_node(node, watermarks[node], step);
            const auto refused = refusals.find(name_of(node));
            const bool is_source = graph_.nodes[node].is_source();
            if (refused == refusals.end() || !names.insert(refused->first).second) continue;
            const std::uint64_t undecodable = is_source ? refused->second.undecodable : 0;
            step.records_in += undecodable;
            step.bad += undecodable + refused->second.bad;
            step.late += refused->second.late;
        }
        summary.steps.push_back(std::move(step));
    }
}

}  // namespace keyline::dataflow
