#include "io/requests/tracker.hpp"

#include "dataflow/tails.hpp"
#include "io/requests/chunk.hpp"

#include <fmt/core.h>

namespace keyline::io::requests {

using dataflow::ChunkNumber;
using dataflow::Position;

template <class Visit>
bool Tracker::visit_released(const Position& position, Visit visit) {
    if (!has_released_) return false;
    const std::lock_guard lock(mutex_);
    const auto after = released_.upper_bound(position);
    if (after == released_.begin()) return false;
    const Position& nearest = std::prev(after)->first;
    if (nearest.head != position.head || !position.tail.starts_with(nearest.tail)) return false;
    for (auto one = released_.lower_bound(nearest); one != after; ++one) visit(one->second);
    return true;
}

void Tracker::hold(dataflow::Feed& feed, const dataflow::Batch& batch) {
    std::optional<ChunkNumber> number;
    const Chunk* chunk = nullptr;
    for (std::size_t row = 0; row < batch.size; ++row) {
        const Position position = batch.positions[row];
        if (visit_released(position, [](Release& release) { ++release.held; })) continue;
        if (std::exchange(number, position.chunk()) != position.chunk())
            chunk = dynamic_cast<Chunk*>(feed.chunk_of(source_, *number));
        const std::optional<std::uint32_t> index = dataflow::record_index(position);
        if (chunk == nullptr || !index) continue;
        chunk->hold(*index);
        has_held_.store(true, std::memory_order_relaxed);
    }
}

void Tracker::release(const dataflow::Batch& batch, std::span<const std::int64_t> requests) {
    const std::lock_guard lock(mutex_);
    for (std::size_t row = 0; row < batch.size; ++row)
        released_.emplace(batch.positions[row], Release{static_cast<RequestId>(requests[row]), -1});
    has_released_ = true;
}

void Tracker::settle(dataflow::Feed& feed, ChunkNumber begin, ChunkNumber end,
                     const std::vector<dataflow::Reject>& rejects) {
    for (const dataflow::Reject& reject : rejects) {
        if (reject.kind == dataflow::Reject::Kind::late) continue;
        const std::string reason = fmt::format("in {}: {}", reject.step, reject.why.message);
        if (visit_released(reject.position, [&](Release& release) { release.failure = reason; })) continue;
        auto* const chunk = dynamic_cast<Chunk*>(feed.chunk_of(source_, reject.position.chunk()));
        const std::optional<std::uint32_t> index = dataflow::record_index(reject.position);
        // A request whose call a stop gave up on is no fault of its client, and waits for the stop.
        if (chunk != nullptr && index) reject.is_unanswered ? chunk->hold(*index) : chunk->fail(*index, reason);
    }
    // A request may wait only to hear that the clocks of quiet sockets have passed it.
    if (has_held_.load(std::memory_order_relaxed) && has_held_.exchange(false)) feed.tick();
    if (has_released_) {
        const std::lock_guard lock(mutex_);
        const auto unsettled = released_.lower_bound({dataflow::head_of(end, 0)});
        for (auto one = released_.begin(); one != unsettled; ++one) desk_of(one->second.request).post(one->second);
        released_.erase(released_.begin(), unsettled);
    }
    for (ChunkNumber number = begin; number < end; ++number) {
        auto* const chunk = dynamic_cast<Chunk*>(feed.chunk_of(source_, number));
        if (chunk != nullptr && chunk->group && --chunk->group->unsettled_chunks == 0)
            desk_of(chunk->group->first).post_settled(chunk->group);
    }
}

}  // namespace keyline::io::requests
