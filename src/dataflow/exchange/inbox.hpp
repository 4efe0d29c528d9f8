#pragma once

#include "base/budget.hpp"
#include "dataflow/exchange/channel.hpp"

#include <deque>
#include <map>

namespace keyline::dataflow {

/// The start of a stage's chain on one shard. It merges all that arrives into position order, as far as the least
/// frontier, and never past a marker.
class Inbox {
public:
    Inbox(const Stage& stage, const std::vector<Channel*>& channels, unsigned shard, unsigned shards,
          const Budget& budget);

    /// Takes in what has arrived, and says whether `next` has anything.
    bool is_ready();
    Batch next();

private:
    /// Messages in position order: those of one sender, or those of a dealt stage's senders, chunk by chunk in turn.
    struct Lane {
        const Position& frontier() const { return messages.empty() ? reached : messages.front()->batch.frontier; }

        std::size_t input = 0;
        std::deque<MessagePtr> messages;
        Position reached;
        /// Null unless its channel publishes. What was last read there, and what of that is known to hold.
        const std::atomic<std::uint64_t>* published = nullptr;
        std::uint64_t seen = 0;
        std::uint64_t promised = 0;
        /// How many of its messages `next` may take from.
        std::size_t offered = 0;
    };

    struct Input {
        Channel* channel;
        std::span<Lane> lanes;
        Micros watermark = start_of_time;
        bool has_ended_records = false;
        ChunkNumber turn = 0;
        std::multimap<ChunkNumber, MessagePtr> out_of_turn;
    };

    bool has_news() const;
    void take_in(Input& input);
    void accept(Input& input, MessagePtr message);
    void lend_credit(const Position& least);
    Position offer(Lane& lane) const;
    Message* unordered_records() const;
    void advance(Lane& lane, Batch& out);
    void complete(Marker& marker) const;

    unsigned shard_;
    bool lends_credit_;
    /// What follows expects each chunk to end in a batch of its own.
    bool keeps_chunks_apart_;
    std::vector<Input> inputs_;
    std::vector<Lane> lanes_;
    /// A lane offers further messages while it has offered fewer rows than this.
    std::size_t enough_rows_;
    /// Until this one moves, only a message can make a difference.
    const Lane* last_lane_ = nullptr;
    Position frontier_;
    std::vector<Batch> parts_;
};

}  // namespace keyline::dataflow
