#include "dataflow/inbox.hpp"

#include "dataflow/retime.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

/// Joining batches copies them, which pays only for small ones.
constexpr std::size_t enough_rows = batch_rows / 4;

}  // namespace

Inbox::Inbox(const Stage& stage, const std::vector<Channel*>& channels, unsigned shard, unsigned shards)
    : shard_(shard),
      lends_credit_(stage.lends_credit),
      keeps_chunks_apart_(stage.spread == Spread::dealt && shards > 1) {
    inputs_.reserve(channels.size());
    for (Channel* channel : channels) {
        inputs_.push_back({channel, lanes_.size()});
        const unsigned lanes = channel->is_local() || channel->is_dealt() ? 1 : channel->senders();
        for (unsigned lane = 0; lane < lanes; ++lane) lanes_.emplace_back().input = inputs_.size() - 1;
    }
}

bool Inbox::is_ready() {
    for (Input& input : inputs_) {
        while (MessagePtr message = input.channel->receive(shard_)) {
            accept(input, std::move(message));
            may_be_ready_ = true;
        }
    }
    if (!may_be_ready_) return false;
    may_be_ready_ = can_advance() || unordered_records() != nullptr;
    if (!may_be_ready_ && lends_credit_) lend_credit();
    return may_be_ready_;
}

void Inbox::lend_credit() {
    // A lane that is between chunks, or is emitting what time has set off, will go on by itself.
    const Position& least = least_frontier();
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
    if (!channel.is_dealt()) {
        return lanes_[input.first_lane + (channel.is_local() ? 0 : message->sender)].messages.push_back(
            std::move(message));
    }
    if (const ChunkNumber chunk = message->batch.frontier.chunk(); chunk != input.turn) {
        input.out_of_turn.emplace(chunk, std::move(message));
        return;
    }
    while (true) {
        if (message->batch.frontier.ends_chunk()) ++input.turn;
        lanes_[input.first_lane].messages.push_back(std::move(message));
        if (input.out_of_turn.empty() || input.out_of_turn.begin()->first != input.turn) return;
        message = std::move(input.out_of_turn.extract(input.out_of_turn.begin()).mapped());
    }
}

const Position& Inbox::least_frontier() const {
    return std::ranges::min_element(lanes_, {}, &Lane::frontier)->frontier();
}

bool Inbox::can_advance() const {
    const Position& least = least_frontier();
    return std::ranges::any_of(lanes_,
                               [&](const Lane& lane) { return !lane.messages.empty() && lane.frontier() == least; });
}

std::size_t Inbox::rows_in_front() const {
    std::size_t rows = 0;
    for (const Lane& lane : lanes_) {
        if (!lane.messages.empty()) rows += lane.messages.front()->batch.size - lane.messages.front()->begin;
    }
    return rows;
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

    std::size_t rows = 0;
    do {
        out.frontier = least_frontier();
        for (Lane& lane : lanes_) rows += advance(lane, out);
    } while (!out.marker && !keeps_chunks_apart_ && rows < enough_rows && can_advance() &&
             (rows == 0 || rows_in_front() < batch_rows) && unordered_records() == nullptr);

    if (out.marker) complete(*out.marker);
    for (Lane& lane : lanes_) {
        std::ranges::move(lane.taken, std::back_inserter(parts_));
        lane.taken.clear();
    }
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

/// Takes the rows of the lane's first message that lie before the frontier of `out`, and counts them.
std::size_t Inbox::advance(Lane& lane, Batch& out) {
    if (lane.messages.empty()) return 0;
    Message& message = *lane.messages.front();
    Batch& batch = message.batch;
    const bool is_whole = batch.frontier == out.frontier;
    const std::size_t rows =
        is_whole ? batch.size - message.begin : batch.positions.count_before(out.frontier, message.begin, batch.size);
    if (rows != 0 && rows == batch.size) {
        lane.taken.emplace_back().set_records(std::move(batch));
    } else if (rows != 0) {
        lane.taken.push_back(batch.take(row_range(message.begin, message.begin + rows)));
        message.begin += rows;
    }
    if (!is_whole) return rows;

    Input& input = inputs_[lane.input];
    // NOLINTNEXTLINE(bugprone-use-after-move): only its records were moved.
    if (batch.marker && input.channel->edge().time != Timekeeping::ignored) {
        out.marker = batch.marker;
        input.watermark = std::max(input.watermark, batch.marker->watermark);
        input.has_ended_records |= batch.marker->ends_records;
    }
    if (!message.is_credited) input.channel->return_credit(message.sender, shard_);
    lane.reached = std::move(batch.frontier);
    lane.messages.pop_front();
    return rows;
}

}  // namespace keyline::dataflow
