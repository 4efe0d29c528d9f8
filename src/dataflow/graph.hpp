#pragma once

#include "dataflow/building.hpp"
#include "dataflow/operator.hpp"
#include "dataflow/sink.hpp"
#include "dataflow/time/source_clock.hpp"

#include <any>

namespace keyline::dataflow {

using detail::Graph;
using detail::NodeId;

/// Where a node's input has to be.
enum class Placement : std::uint8_t {
    anywhere,
    by_key,        // On the shard that owns its key.
    whole_chunks,  // Each chunk on one shard.
    one_shard,
};

/// What the watermark of an input counts for where it is merged.
enum class Timekeeping : std::uint8_t {
    least,    // The least of all is the merged stream's.
    awaited,  // The same, and markers also carry it apart.
    ignored,
};

/// What a source has to give.
enum class Supply : std::uint8_t {
    fixed,    // It ends, and another run can read the same.
    passing,  // It cannot be read twice.
    endless,
};

using MakeOperator = std::function<std::unique_ptr<Operator>(const Setup&)>;

/// What only a node with no inputs has.
struct SourceTraits {
    std::function<std::unique_ptr<Source>(const SourceSetup&)> make;
    Supply supply = Supply::fixed;
    /// It is endless, and what it has given cannot be had again, not even with a state folder.
    bool is_fleeting = false;
    /// Its chunks have `PartitionNews`.
    bool has_partitions = false;
    /// For a source of one partition, whose chunks get such news from the feed if this moves its watermark.
    LiveTime live_time;
    /// The sources that are read to their present end before it.
    std::vector<NodeId> read_after;
};

/// All that the core knows about a step of a job.
struct Node {
    bool is_source() const { return inputs.empty(); }

    std::string name;
    /// Earlier nodes. Several are merged in position order.
    std::vector<NodeId> inputs;
    Placement placement = Placement::anywhere;
    bool sets_keys = false;

    /// Unset for a node that only moves records.
    MakeOperator make;
    /// An operator that may go before the exchange, and then lets records cross in any order.
    MakeOperator make_combiner;
    SourceTraits source;
    std::function<std::unique_ptr<Sink>(const SinkSetup&)> make_sink;
    /// What a source or a sink connects to, for the layer that made it to find again when the job starts.
    std::any connection;

    /// Set if it has a part in checkpoints.
    std::optional<Role> role;
    std::string definition;
    std::string description;

    /// Set if it reads the watermark.
    Wakes wakes;
    /// It acts on the time of day, also while no record arrives.
    bool reads_clock = false;
    /// The clock sets off some of its outputs, which are therefore not in the order of its watermark.
    bool has_clock_timers = false;
    /// It runs the host's coroutines.
    bool runs_tasks = false;
    /// What it emits is ordered by time, not by the position of a record.
    bool emits_by_time = false;
    /// It also emits for records, which therefore have to be ordered by time before they reach it.
    bool needs_timed_input = false;
    /// How far behind its input's its watermark stays.
    Micros hold = 0;
    /// It gives its records watermarks of its own, in order.
    bool starts_clock = false;
    /// Its input's values are `PackedRows`, of which those tagged `clears` go to every shard.
    bool broadcasts = false;
    bool passes_over_late = false;
    /// Its inputs are tables, and the first step with state from here on is right only if it has had all their changes.
    bool follows_tables = false;

    /// A record may have several outputs.
    bool expands = false;
    /// What comes of a record may leave it only with a later chunk.
    bool delays = false;
    /// It ends a step that delays each record and then gives it on once.
    bool ends_delay = false;
    /// Operators that see its input or its output, and pass it on as it is.
    std::vector<MakeOperator> input_watchers;
    std::vector<MakeOperator> output_watchers;

    /// For a merge before a lookup: how many of its first inputs are tables, and what their watermarks count for.
    std::size_t tables = 0;
    Timekeeping table_time = Timekeeping::least;
    /// Earlier nodes of the same step, which are named after this one.
    std::vector<NodeId> companions;
    /// For a later node of a step: the one that has the step's name.
    std::optional<NodeId> stands_for;
    /// It is part of the first step that reads it.
    bool prepares = false;
};

/// A step as the job's author knows it, which may be several nodes or none.
struct StepOutline {
    std::string name;
    /// `source`, `sink`, a job file's verb, or else `operator`.
    std::string kind;
    /// Earlier steps.
    std::vector<std::size_t> inputs;
    std::vector<NodeId> nodes;
    /// The node that emits its results.
    NodeId output = 0;
};

bool has_source(const Graph& graph, Supply supply);
/// Whether all sources end, and give the same records to another run.
bool can_run_again(const Graph& graph);
/// Whether an endless source feeds the node, other than through the table of a lookup.
bool never_ends(const Graph& graph, NodeId node);
/// Such a source would keep every key for ever if it had no watermark. So for a time to live, one that states no
/// `max_delay` gets this, which is far beyond the disorder of a live stream.
inline constexpr Micros delay_for_expiry = Micros{24} * 3600 * 1'000'000;

/// Numbers the node's name if another node of its role has it.
NodeId add_node(Graph& graph, Node node);

/// Names a node `STEP/PART` after the last node of its step, and keeps it so. It is reset with the step.
void add_companion(Graph& graph, NodeId step, NodeId companion, const std::string& part);

/// Gives the input again, as a table that the next step with state follows.
NodeId add_followed_table(Graph& graph, NodeId table);

/// Each step that follows a table, after the step that keeps that table.
std::vector<std::pair<NodeId, NodeId>> tables_and_followers(const Graph& graph);

/// Merges tables and then a stream, which is the last of `inputs`. The sources that only the tables need are read
/// first, unless they have to wait for the stream's themselves.
NodeId add_lookup_merge(Graph& graph, std::vector<NodeId> inputs, Timekeeping table_time);

/// Its input's values are `TextColumn`s, which one shard writes in order.
NodeId add_sink(Graph& graph, NodeId input, std::string name, std::string definition, decltype(Node::make_sink) make);

}  // namespace keyline::dataflow

class keyline::detail::Graph {
public:
    std::string name;
    std::vector<dataflow::Node> nodes;
    /// A front end may list these. See `dataflow::outline`.
    std::vector<dataflow::StepOutline> steps{};
};
