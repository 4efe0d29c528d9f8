#include "dataflow/exchange/inbox.hpp"

#include "dataflow/tails.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

std::size_t lanes_of(const Channel& channel) { return channel.publishes() ? channel.senders() : 1; }

std::size_t lanes_of(const std::vector<Channel*>& channels) {
    std::size_t lanes = 0;
    for (const Channel* channel : channels) lanes += lanes_of(*channel);
    return lanes;
}

/// Joining batches copies them, which pays only for small ones. A batch is small if it would leave a few rows for each
/// shard when it is split, or for each sender when it is merged. Large ones would overdraw a small budget.
std::size_t enough_rows(unsigned shards, const Budget& budget) {
    return std::max(batch_rows / 4, std::min(std::size_t{128} * shards, budget.tables / (32 << 10)));
}

}  // namespace

Inbox::Inbox(const Stage& stage, const std::vector<Channel*>& channels, unsigned shard, unsigned shards,
             const Budget& budget)
    : shard_(shard),
      lends_credit_(stage.lends_credit),
      keeps_chunks_apart_(stage.spread == Spread::dealt && shards > 1),
      lanes_(lanes_of(channels)),
      enough_rows_(std::max<std::size_t>(enough_rows(shards, budget) / lanes_.size(), 1)) {
    std::span<Lane> unassigned = lanes_;
    inputs_.reserve(channels.size());
    for (Channel* channel : channels) {
        const std::span<Lane> own = unassigned.first(lanes_of(*channel));
        unassigned = unassigned.subspan(own.size());
        for (unsigned sender = 0; sender < own.size(); ++sender) {
            own[sender].input = inputs_.size();
            if (channel->publishes()) own[sender].published = &channel->published(sender);
        }
        inputs_.push_back({channel, own});
    }
}

bool Inbox::has_news() const {
    const auto is_sent_to = [this](const Input& input) { return input.channel->has_message_on_its_way(shard_); };
    return last_lane_ == nullptr || std::ranges::any_of(inputs_, is_sent_to) ||
           (last_lane_->published != nullptr &&
            last_lane_->published->load(std::memory_order_relaxed) != last_lane_->promised);
}

bool Inbox::is_ready() {
    if (!has_news()) return false;
    for (Input& input : inputs_) take_in(input);
    last_lane_ = nullptr;
    const Lane& last = *std::ranges::min_element(lanes_, {}, &Lane::frontier);
    const Position& least = last.frontier();
    const auto has_its_turn = [&](const Lane& lane) { return !lane.messages.empty() && lane.frontier() == least; };
    if (frontier_ < least || std::ranges::any_of(lanes_, has_its_turn) || unordered_records() != nullptr) return true;
    if (lends_credit_) lend_credit(least);
    last_lane_ = &last;
    return false;
}

void Inbox::take_in(Input& input) {
    Channel& channel = *input.channel;
    for (Lane& lane : input.lanes) {
        if (lane.published != nullptr) lane.seen = lane.published->load(std::memory_order_acquire);
    }
    while (MessagePtr message = channel.receive(shard_)) accept(input, std::move(message));
    if (!channel.publishes()) return;
    const bool has_all = !channel.has_message_on_its_way(shard_);
    for (Lane& lane : input.lanes) {
        if (has_all) lane.promised = lane.seen;
        if (lane.messages.empty() && lane.promised > lane.reached.head) lane.reached = {lane.promised};
    }
}

void Inbox::lend_credit(const Position& least) {
    // A lane that is between chunks, or is emitting what time has set off, will go on by itself.
    if (least.ends_chunk() || (!least.tail.empty() && !record_index(least))) return;
    for (Lane& lane : lanes_) {
        for (auto message = lane.messages.rbegin(); message != lane.messages.rend() && !(*message)->is_credited;
             ++message) {
            (*message)->is_credited = true;
            inputs_[lane.input].channel->return_credit((*message)->sender, shard_);
        }
    }
}

void Inbox::accept(Input& input, MessagePtr message) {
    const Channel& channel = *input.channel;
    if (!channel.is_dealt())
        return input.lanes[channel.is_local() ? 0 : message->sender].messages.push_back(std::move(message));
    if (const ChunkNumber chunk = message->batch.frontier.chunk(); chunk != input.turn) {
        input.out_of_turn.emplace(chunk, std::move(message));
        return;
    }
    while (true) {
        if (message->batch.frontier.ends_chunk()) ++input.turn;
        input.lanes.front().messages.push_back(std::move(message));
        if (input.out_of_turn.empty() || input.out_of_turn.begin()->first != input.turn) return;
        message = std::move(input.out_of_turn.extract(input.out_of_turn.begin()).mapped());
    }
}

/// Picks the messages of a lane that may go into one batch, and gives their frontier.
Position Inbox::offer(Lane& lane) const {
    lane.offered = 0;
    if (lane.messages.empty()) return lane.reached;
    const bool is_unordered = inputs_.front().channel->edge().is_unordered;
    for (std::size_t rows = 0;;) {
        const Message& message = *lane.messages[lane.offered++];
        const Position& frontier = message.batch.frontier;
        rows += message.batch.size - message.begin;
        if (message.batch.marker || keeps_chunks_apart_) return frontier;
        if (lane.offered == lane.messages.size())
            return lane.promised > frontier.head ? Position{lane.promised} : frontier;
        const std::size_t more = lane.messages[lane.offered]->batch.size;
        if (more != 0 && (is_unordered || rows >= enough_rows_ || (rows != 0 && more >= batch_rows))) return frontier;
    }
}

/// Where order does not matter, records need not wait for the other lanes.
Message* Inbox::unordered_records() const {
    if (!inputs_.front().channel->edge().is_unordered) return nullptr;
    for (const Lane& lane : lanes_) {
        if (!lane.messages.empty() && lane.messages.front()->batch.size != 0) return lane.messages.front().get();
    }
    return nullptr;
}

Batch Inbox::next() {
    Batch out;
    if (Message* message = unordered_records()) {
        out.set_records(std::move(message->batch));
        out.frontier = frontier_;
        return out;
    }

    for (Lane& lane : lanes_) {
        Position offered = offer(lane);
        if (&lane == &lanes_.front() || offered < out.frontier) out.frontier = std::move(offered);
    }
    for (Lane& lane : lanes_) advance(lane, out);
    if (out.marker) complete(*out.marker);
    if (!parts_.empty()) out.set_records(merge(parts_));
    parts_.clear();
    frontier_ = out.frontier;
    return out;
}

/// Makes one input's marker speak for them all.
void Inbox::complete(Marker& marker) const {
    marker.watermark = end_of_time;
    marker.ends_records = true;
    for (const Input& input : inputs_) {
        const Timekeeping time = input.channel->edge().time;
        if (time == Timekeeping::ignored) continue;
        if (time == Timekeeping::awaited) marker.awaited = input.watermark;
        marker.watermark = std::min(marker.watermark, input.watermark);
        marker.ends_records &= input.has_ended_records;
    }
}

/// Takes the rows that the lane has offered and that lie before the frontier of `out`.
void Inbox::advance(Lane& lane, Batch& out) {
    Input& input = inputs_[lane.input];
    for (; lane.offered != 0; --lane.offered) {
        Message& message = *lane.messages.front();
        Batch& batch = message.batch;
        const bool is_whole = batch.frontier <= out.frontier;
        const std::size_t rows = is_whole ? batch.size - message.begin
                                          : batch.positions.count_before(out.frontier, message.begin, batch.size);
        if (rows != 0 && rows == batch.size) {
            parts_.emplace_back().set_records(std::move(batch));
        } else if (rows != 0) {
            parts_.push_back(batch.take(row_range(message.begin, message.begin + rows)));
            message.begin += rows;
        }
        if (!is_whole) return;

        // NOLINTNEXTLINE(bugprone-use-after-move): only its records were moved.
        if (batch.marker && input.channel->edge().time != Timekeeping::ignored) {
            out.marker = batch.marker;
            input.watermark = std::max(input.watermark, batch.marker->watermark);
            input.has_ended_records |= batch.marker->ends_records;
        }
        if (!message.is_credited) input.channel->return_credit(message.sender, shard_);
        lane.reached = std::move(batch.frontier);
        lane.messages.pop_front();
    }
}

}  // namespace keyline::dataflow
