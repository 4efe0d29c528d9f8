#include "dataflow/exchange/outbox.hpp"

#include "state/key_group.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

void add_branch(Batch& batch, std::uint16_t branch) {
    ByteRows tails;
    for (std::size_t row = 0; row < batch.size; ++row) {
        tails.write(batch.positions.tail(row));
        stored::write_fixed(tails.bytes(), __builtin_bswap16(branch));
        tails.end_row();
    }
    batch.positions.tails = std::move(tails);
}

/// Lists each row at its owner's cursor, and moves that on.
template <class KeyRows>
void list_by_owner(const KeyRows& keys, std::span<std::uint32_t*> cursors) {
    const auto shards = static_cast<unsigned>(cursors.size());
    const auto size = static_cast<std::uint32_t>(keys.size());
    if (shards == 2) {
        // Each row would wait for the store to the cursor before it, so these two stay in registers.
        std::uint32_t* const low = cursors[0];
        std::uint32_t* const high = cursors[1];
        std::size_t highs = 0;
        for (std::uint32_t row = 0; row < size; ++row) {
            const unsigned owner = state::owner_of(state::group_of(keys[row]), 2);
            low[row - highs] = high[highs] = row;
            highs += owner;
        }
        cursors[0] += size - highs;
        cursors[1] += highs;
        return;
    }
    for (std::uint32_t row = 0; row < size; ++row)
        *cursors[state::owner_of(state::group_of(keys[row]), shards)]++ = row;
}

/// Lists the rows that every shard gets at all cursors, each of which has gone over its own rows from `starts`.
void list_broadcasts(const PackedRows& values, std::uint32_t* starts, std::size_t room,
                     std::span<std::uint32_t*> cursors) {
    Array<std::uint32_t> for_all;
    for (std::uint32_t row = 0; row < values.tags.size(); ++row) {
        if (values.tags[row] == PackedRows::clears) for_all.push_back(row);
    }
    for (std::size_t shard = 0; !for_all.empty() && shard < cursors.size(); ++shard, starts += room) {
        Array<std::uint32_t> own;
        own.append({starts, cursors[shard]});
        cursors[shard] = std::ranges::set_union(own, for_all, starts).out;
    }
}

}  // namespace

Task<> Outbox::process(Batch& batch, Next) {
    // Children that no merge has to tell apart share a position, so a step that pauses among them may name an earlier
    // frontier than it did before. An inbox counts on frontiers that never go back.
    const bool has_moved = frontier_ < batch.frontier;
    if (batch.size == 0 && !batch.marker && !has_moved) co_return;
    if (has_moved) frontier_ = batch.frontier;
    is_plain_ = !batch.marker && frontier_.tail.empty();
    for (Channel* channel : channels_) {
        if (channel == channels_.back()) {
            send(*channel, batch);
        } else {
            Batch copy = batch.copy(row_range(0, batch.size));
            copy.marker = batch.marker;
            send(*channel, copy);
        }
        if (is_plain_ && channel->publishes()) channel->publish(shard_.index(), frontier_.head);
    }
    batch = {};
    const auto has_credit = [this] {
        return std::ranges::all_of(channels_, [this](Channel* channel) { return channel->has_credit(shard_.index()); });
    };
    co_await shard_.until(has_credit);
}

void Outbox::send(Channel& channel, Batch& batch) {
    const Edge& edge = channel.edge();
    if (edge.routing == Routing::progress) return send_part(channel, 0, {}, batch);
    if (edge.branch) add_branch(batch, *edge.branch);
    if (edge.routing == Routing::by_key && batch.size != 0) return send_by_key(channel, batch);

    if (batch.size == 0 && is_plain_ && channel.publishes()) return;
    const unsigned target = edge.routing == Routing::gather ? 0 : shard_.index();
    for (unsigned receiver = 0; !channel.is_local() && receiver < channel.receivers(); ++receiver) {
        if (receiver != target) send_part(channel, receiver, {}, batch);
    }
    Batch records;
    records.set_records(std::move(batch));
    // NOLINTNEXTLINE(bugprone-use-after-move): only its records were moved.
    send_part(channel, target, std::move(records), batch);
}

void Outbox::send_by_key(Channel& channel, Batch& batch) {
    const unsigned shards = channel.receivers();
    const std::size_t room = batch.size + 16;
    rows_.resize(shards * room);
    next_rows_.resize(shards);
    for (unsigned shard = 0; shard < shards; ++shard) next_rows_[shard] = rows_.data() + shard * room;
    const Keys keys = batch.keys->canonical();
    keys.are_words() ? list_by_owner(keys.words(), next_rows_) : list_by_owner(keys.bytes(), next_rows_);

    const bool broadcasts = channel.edge().broadcasts;
    if (broadcasts) list_broadcasts(PackedRows::in(batch.values), rows_.data(), room, next_rows_);
    // This shard's own part goes last, so that the others can start sooner.
    for (unsigned offset = 1; offset <= shards; ++offset) {
        const unsigned receiver = (shard_.index() + offset) % shards;
        const Rows rows(rows_.data() + receiver * room, next_rows_[receiver]);
        Batch part;
        if (broadcasts) {
            part = batch.copy(rows);
        } else if (rows.size() == batch.size) {
            part.set_records(std::move(batch));
        } else {
            part = batch.take(rows);
        }
        // NOLINTNEXTLINE(bugprone-use-after-move): only its records were moved.
        send_part(channel, receiver, std::move(part), batch);
    }
}

void Outbox::send_part(Channel& channel, unsigned receiver, Batch&& part, const Batch& whole) {
    if (part.size == 0 && is_plain_ && channel.publishes()) return;
    part.frontier = frontier_;
    part.marker = whole.marker;
    channel.send(shard_.index(), receiver, std::move(part));
}

}  // namespace keyline::dataflow
