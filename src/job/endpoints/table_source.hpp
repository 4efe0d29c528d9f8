#pragma once

#include "io/envelope.hpp"
#include "job/flow/step.hpp"

namespace keyline::job {

/// What a source with an envelope does after decoding: it makes a table of its changes.
struct TableSource {
    Flow add(detail::Graph& graph, detail::NodeId changes, const Needs& later) const;

    std::string name;
    Shape shape;
    io::Wrapping wrapping;
    /// Unset if the table is keyed by the message keys.
    const Formula* key = nullptr;
    /// Sets the variables that the transport does not give. It may be unset.
    std::function<void(Batch& batch)> complete;
    /// Gives each record's time. It is unset if they have none, or have the transport's.
    std::function<Array<Micros>(const Batch& batch, Failures& failures)> times;
    /// The times are worked out from rows, which deletions lack.
    bool timed_by_row = false;
    /// Adds what moves the watermark, after the times are set.
    std::function<detail::NodeId(detail::NodeId timed)> add_watermark;
};

}  // namespace keyline::job
