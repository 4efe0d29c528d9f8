#pragma once

#include "dataflow/packed/relations.hpp"

// The windows that `add_window` does not make, and what all windows can do besides giving a result when they close.
namespace keyline::detail {

/// Records of a key that are at most `gap` apart share a session. It ends `gap` after the last, and closes when the
/// watermark has passed that. A record is late if a session that it belongs to had closed.
NodeId add_sessions(Graph& graph, NodeId input, SessionSpec spec);

struct SlidingSpec {
    PackedStep step;
    /// A trailing window: the records with times in `(t - span, t]`, for each record that is not behind its watermark.
    Micros span = 0;
    /// Or the last `count` records, as the `count`th arrives and then for every `every` more.
    std::int64_t count = 0;
    std::int64_t every = 0;
};

/// Throws `Error`, with the remedy, unless the window is possible and within the limits.
void check_sliding(const SlidingSpec& spec);

/// Turns a stream of {record} into {`WindowMove`s} that keep each key's window in the order of time and then of
/// arrival, for a keyed step to follow. Just the rows that are tagged `reports` have riders. A record's own move is the
/// last of its row. A key's window is empty before the key goes.
NodeId add_sliding(Graph& graph, NodeId input, SlidingSpec spec);

/// Gives each record once for each of its windows that is still open, and sets late records aside as `add_window`
/// does. A keyed step after it can keep running results, with twice the windows' size as its time to live (a day may
/// have 25 hours). Any thread may call `label`, which must not throw.
NodeId add_window_labels(Graph& graph, NodeId input, std::string name, const Windows& windows, Label label);

/// Just the records that are late for these windows. For a trailing window, they are those of one microsecond.
NodeId add_late_records(Graph& graph, NodeId input, std::string name, const Windows& windows);

/// The node's late records are read elsewhere, so it does not set them aside.
void pass_over_late_records(Graph& graph, NodeId node);

}  // namespace keyline::detail
