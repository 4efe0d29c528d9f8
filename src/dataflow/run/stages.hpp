#pragma once

#include "dataflow/exchange/inbox.hpp"
#include "dataflow/run/feed.hpp"

// The coroutines that drive chains of operators.
namespace keyline::dataflow {

using Chain = std::vector<std::unique_ptr<Operator>>;

/// Runs one stage on one shard.
Task<> run_stage(runtime::Shard& shard, Inbox& inbox, Next chain);

/// Runs the stages of all sources on one shard: it takes a chunk, decodes it, and pushes it through its source's chain.
Task<> run_sources(runtime::Shard& shard, Feed& feed, std::vector<Next> chains, Ledger& ledger, Counts& counts);

}  // namespace keyline::dataflow
