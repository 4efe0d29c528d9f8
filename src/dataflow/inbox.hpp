#pragma once

#include "dataflow/channel.hpp"

#include <deque>
#include <map>

namespace keyline::dataflow {

/// The start of a stage's chain on one shard. It merges all that arrives into position order, as far as the least
/// frontier, and never past a marker.
class Inbox {
public:
    Inbox(const Stage& stage, const std::vector<Channel*>& channels, unsigned shard, unsigned shards);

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
        std::vector<Batch> taken;
    };

    struct Input {
        Channel* channel;
        std::size_t first_lane;
        Micros watermark = start_of_time;
        bool has_ended_records = false;
        ChunkNumber turn = 0;
        std::multimap<ChunkNumber, MessagePtr> out_of_turn;
    };

    void accept(Input& input, MessagePtr message);
    void lend_credit();
    const Position& least_frontier() const;
    bool can_advance() const;
    std::size_t rows_in_front() const;
    Message* unordered_records() const;
    std::size_t advance(Lane& lane, Batch& out);
    void complete(Marker& marker) const;

    unsigned shard_;
    bool lends_credit_;
    /// What follows expects each chunk to end in a batch of its own.
    bool keeps_chunks_apart_;
    std::vector<Input> inputs_;
    std::deque<Lane> lanes_;
    bool may_be_ready_ = false;
    Position frontier_;
    std::vector<Batch> parts_;
};

}  // namespace keyline::dataflow
