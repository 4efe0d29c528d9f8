#pragma once

#include "dataflow/building.hpp"

#include <keyline/detail/packed_rows.hpp>

// Tables, joins and time order. The values of all inputs and outputs are `PackedRows`, whose parts are listed in
// braces. A table comes in as {row}, which is absent for a deletion. The keys of all inputs are columns of one class.
namespace keyline::detail {

struct LatestSpec {
    PackedStep step;
    /// Whether a row that expires is deleted from the table, or only forgotten because it will not change again.
    bool expiry_deletes = true;
    /// Some record may be tagged `clears`. There is then no time to live.
    bool may_clear = false;
    /// If set, a record has a second part, and where that is not empty, the new row is what this makes of the row
    /// before, which may be absent, and the record's two parts. Any thread may call it. If it throws `Error`, the
    /// record is bad.
    std::function<void(std::string_view before, std::string_view row, std::string_view hint, Array<char>& out)> patch;
};

/// Keeps each key's last row, and gives its changes as {after, before}, with riders unless a row has expired. Deleting
/// a row that is not there gives nothing. The stored state is the packed row.
NodeId add_latest(Graph& graph, NodeId input, LatestSpec spec);

struct LookupSpec {
    PackedStep step;
    /// Tags and riders, with no parts, keyed by what is looked up.
    NodeId stream = 0;
    std::vector<NodeId> tables;
    /// Tables of one row, which every shard keeps. Their keys are ignored.
    std::vector<NodeId> singletons;
};

/// Gives each record of the stream {its key's row in each table, each singleton's row}, with its riders, time and
/// watermark. Sources that feed only the tables are read to their present end first, and a table that the same record
/// feeds has been updated. Only the stream holds the watermark back.
NodeId add_lookup(Graph& graph, LookupSpec spec);

/// For each {record} of the stream, gives {record, the row as it was at the record's time}, once the table's watermark
/// has passed that. A record of either input that is behind its own watermark is late. There is no time to live.
NodeId add_lookup_as_of(Graph& graph, NodeId stream, NodeId table, PackedStep step);

struct JoinSpec {
    PackedStep step;
    NodeId left = 0;
    NodeId right = 0;
    JoinType type = JoinType::inner;
};

/// Joins two streams of {record} into {left, right}. A pair has the later time, and a record that stays unmatched has
/// its own. With no range, records need no times, and are kept until input ends or their key expires.
NodeId add_stream_join(Graph& graph, JoinSpec spec, std::optional<JoinRange> range);

/// Joins two tables by key, into changes {left, right, left before, right before}. Where the joined table has no row,
/// both sides are absent. Both inputs have riders of the same classes, or none.
NodeId add_table_join(Graph& graph, JoinSpec spec);

/// The same for a left table of {row, the canonical bytes of its foreign key, which are absent if that is null}. The
/// result has the left table's keys, which `spec.step` describes. The right table's are of another class, and are
/// words if `word_foreign_keys`. It cannot be an outer join. A time to live is that of the left rows.
NodeId add_foreign_key_join(Graph& graph, JoinSpec spec, bool word_foreign_keys);

/// Puts a stream of {record} in time order, on one shard, and drops its keys. A record waits until the watermark has
/// passed its time. One that is behind its own watermark takes its place at that watermark. Equal times come in the
/// order in which their sources were added, and then in source order. The step's keys and time to live are not used.
NodeId add_sorted_by_time(Graph& graph, NodeId input, PackedStep step);

}  // namespace keyline::detail
