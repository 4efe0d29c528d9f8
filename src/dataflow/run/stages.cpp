#include "dataflow/run/stages.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

Batch decode(const Feed::Ticket& ticket, unsigned shard, Ledger& ledger, Counts& counts) {
    std::vector<Undecodable> bad;
    Batch batch;
    static_cast<Records&>(batch) = ticket.chunk->decode(shard, bad);
    const std::size_t records = batch.size + bad.size();
    KEYLINE_CHECK(records <= most_chunk_records);
    Counts::add(counts.records_in, records);
    if (const std::optional<Micros> arrival = ticket.chunk->arrival; arrival && batch.times.empty())
        std::fill_n(batch.times.extend(batch.size), batch.size, *arrival);
    batch.positions = Positions(head_of(ticket.number, 0));
    if (batch.size == 0) batch = {};
    if (bad.empty()) return batch;

    std::vector<Reject> rejects;
    Array<std::uint32_t> good;
    for (std::uint32_t index = 0; index < records; ++index) {
        if (rejects.size() < bad.size() && bad[rejects.size()].index == index) {
            rejects.push_back({.position = {head_of(ticket.number, index)}, .why = std::move(bad[rejects.size()].why)});
        } else {
            good.push_back(index);
        }
    }
    batch.positions = batch.positions.gather(good);
    ledger.add(std::move(rejects));
    return batch;
}

}  // namespace

Task<> run_stage(runtime::Shard& shard, Inbox& inbox, Next chain) {
    const auto is_ready = [&] { return inbox.is_ready(); };
    while (true) {
        co_await shard.yield_until(is_ready);
        Batch batch = inbox.next();
        co_await chain.push(batch);
    }
}

Task<> run_sources(runtime::Shard& shard, Feed& feed, std::vector<Next> chains, Ledger& ledger, Counts& counts) {
    std::optional<std::uint64_t> empty_at;
    std::size_t growth = 0;
    const auto may_deal = [&] { return empty_at != feed.version(); };
    while (true) {
        co_await shard.yield_until(may_deal);
        const std::uint64_t version = feed.version();
        const std::optional<Feed::Ticket> ticket = feed.deal(std::exchange(growth, 0));
        empty_at = ticket ? std::nullopt : std::optional(version);
        if (!ticket) continue;

        const std::uint64_t allocated = Buffer::allocated_here();
        const std::size_t chunk_bytes = ticket->chunk != nullptr ? ticket->chunk->bytes() : 0;
        // The records go last, since a merge that they reach may wait to hear from the other sources.
        for (std::size_t turn = 1; turn <= chains.size(); ++turn) {
            const std::size_t source = (ticket->source + turn) % chains.size();
            Batch batch = source == ticket->source && ticket->chunk != nullptr
                              ? decode(*ticket, shard.index(), ledger, counts)
                              : Batch();
            if (batch.size >= batch_rows / 2) shard.note_bulk();
            batch.frontier.head = head_of(ticket->number, end_index);
            if (!ticket->markers.empty()) batch.marker = ticket->markers[source];
            co_await chains[source].push(batch);
        }
        if (chunk_bytes != 0)
            growth = (Buffer::allocated_here() - allocated) / (chunk_bytes + Feed::overhead_bytes) + 1;
    }
}

}  // namespace keyline::dataflow
