#include "dataflow/ledger.hpp"

#include "dataflow/tails.hpp"

#include <algorithm>
#include <tuple>

namespace keyline::dataflow {

void Ledger::add(std::vector<Reject> rejects) {
    for (Reject& reject : rejects)
        reject.stops_job = reject.kind == Reject::Kind::bad && on_error_ == OnError::stop && !reject.is_unanswered &&
                           !is_excused_(reject.position);
    const std::lock_guard lock(mutex_);
    for (Reject& reject : rejects) {
        if (halts_ != 0 && halt_ < reject.position) continue;
        if (reject.stops_job) {
            halt_ = reject.position;
            ++halts_;
            on_halt();
        }
        rejects_.push_back(std::move(reject));
        has_rejects_ = true;
    }
}

void Ledger::add(Reject::Kind kind, const Batch& batch, Failures failures, std::string_view step) {
    if (failures.empty()) return;
    std::vector<Reject> rejects;
    rejects.reserve(failures.size());
    for (Failure& failure : failures) {
        rejects.push_back({kind, batch.positions[failure.row], step, {.message = std::move(failure.reason)}});
    }
    add(std::move(rejects));
}

std::size_t Ledger::rows_before_halt(const Batch& batch) const {
    const std::lock_guard lock(mutex_);
    return batch.positions.count_before(halt_, 0, batch.size);
}

void Ledger::truncate(Batch& batch) const {
    const std::size_t kept = rows_before_halt(batch);
    if (kept != batch.size) batch.keep(row_range(0, kept));
}

std::vector<Reject> Ledger::take_before(ChunkNumber end) {
    if (!has_rejects_.load(std::memory_order_acquire)) return {};
    std::unique_lock lock(mutex_);
    const auto due = std::partition(rejects_.begin(), rejects_.end(),
                                    [&](const Reject& one) { return one.position.chunk() >= end; });
    std::vector<Reject> taken(std::make_move_iterator(due), std::make_move_iterator(rejects_.end()));
    rejects_.erase(due, rejects_.end());
    has_rejects_ = !rejects_.empty();
    lock.unlock();

    std::ranges::sort(taken, {}, [](const Reject& one) { return std::tie(one.position, one.step, one.why.message); });
    if (std::ranges::any_of(taken, &Reject::stops_job)) return taken;

    // A record's position depends on how far it came, and on the shards. Its place in the source does not.
    std::vector<std::tuple<std::uint64_t, std::string_view, std::string_view, std::size_t>> order;
    for (const Reject& one : taken) {
        const std::optional<std::uint32_t> index = record_index(one.position);
        const std::uint64_t head = head_of(one.position.chunk(), index.value_or(timed_index));
        order.emplace_back(head, index ? one.step : "", index ? std::string_view(one.why.message) : "", order.size());
    }
    std::ranges::sort(order);
    std::vector<Reject> in_order;
    in_order.reserve(taken.size());
    for (const auto& place : order) in_order.push_back(std::move(taken[std::get<3>(place)]));
    return in_order;
}

}  // namespace keyline::dataflow
