#pragma once

#include "dataflow/run/feed.hpp"
#include "dataflow/sink.hpp"

namespace keyline::dataflow {

/// Throws `Error` if a sink would write a file that a source reads, or that another sink writes.
void refuse_overwriting(runtime::FileSystem& files, const Feed& feed, std::span<const std::unique_ptr<Sink>> sinks);

}  // namespace keyline::dataflow
