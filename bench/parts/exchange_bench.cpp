#include "dataflow/exchange/inbox.hpp"
#include "dataflow/exchange/outbox.hpp"
#include "dataflow/windows/partials.hpp"

#include <benchmark/benchmark.h>

#include <random>

namespace keyline::dataflow {
namespace {

/// Splits batches by key on every shard and merges the parts on every shard, all on one thread.
void exchange_by_key(benchmark::State& run) {
    const auto count = static_cast<unsigned>(run.range(0));
    const auto platform = runtime::make_real_platform();
    const runtime::Shards shards(count, *platform);
    const Buffer::Recycling recycling(16 << 20);
    const Layout layout{.stages = {{.spread = Spread::all}, {.spread = Spread::all}},
                        .edges = {{0, 1, Routing::by_key}}};
    Channel channel(layout, layout.edges.front(), shards);
    const Ledger ledger(OnError::stop);
    std::deque<Outbox> outboxes;
    std::deque<Inbox> inboxes;
    for (unsigned shard = 0; shard < count; ++shard) {
        outboxes.emplace_back(std::vector{&channel}, shards[shard]);
        inboxes.emplace_back(layout.stages.back(), std::vector{&channel}, shard, count, Budget(1 << 30, count));
    }

    std::mt19937_64 random(1);
    Keys keys(true);
    while (keys.size() < batch_rows) keys.own_words().push_back(random());
    for (ChunkNumber chunk = 0; run.KeepRunningBatch(count * batch_rows); ++chunk) {
        for (unsigned shard = 0; shard < count; ++shard) {
            Batch batch;
            batch.size = batch_rows;
            batch.keys = std::make_unique<KeyColumn>(keys);
            batch.values = std::make_unique<KeyColumn>(keys);
            std::uint64_t index = shard;
            for (std::uint64_t& head : batch.positions.heads(batch_rows))
                head = head_of(chunk, std::exchange(index, index + count));
            batch.frontier.head = head_of(chunk, end_index);
            KEYLINE_CHECK(outboxes[shard].process(batch, {nullptr, ledger}).await_ready());
        }
        for (Inbox& inbox : inboxes) {
            while (inbox.is_ready()) benchmark::DoNotOptimize(inbox.next());
        }
    }
}
BENCHMARK(exchange_by_key)->ArgName("shards")->Arg(2)->Arg(8)->Arg(32);

}  // namespace
}  // namespace keyline::dataflow
