#include "dataflow/conductor.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

/// The work of a checkpoint should stay under a tenth of the time, together with the compactions that it causes.
constexpr int rest_per_work = 19;

}  // namespace

Task<> Conductor::run() {
    runtime::Platform& platform = job_.shard.platform();
    const auto is_ending = [this] { return is_stopping_ || job_.feed.has_ended(); };
    const auto is_wanted = [&] { return is_ending() || requested_ != served_; };
    for (runtime::Duration rest = every_; !is_ending();) {
        const auto due = job_.store == nullptr ? std::nullopt : std::optional(platform.steady_clock() + rest);
        co_await job_.shard.until(is_wanted, due);
        if (is_ending() || (!is_wanted() && !job_.feed.has_dealt_since_request())) continue;

        const runtime::Duration start = platform.steady_clock();
        const std::uint64_t requested = requested_;
        co_await send({.epoch = job_.snapshot.epoch + 1});
        co_await commit(false);
        served_ = requested;
        on_checkpoint();
        const runtime::Duration work = platform.steady_clock() - start;
        rest = std::max(every_ - work, rest_per_work * work);
    }

    job_.feed.wind_down();
    const auto is_drained = [this] { return job_.feed.is_drained(); };
    co_await job_.shard.until(is_drained);
    co_await send({.epoch = job_.store == nullptr ? 0 : job_.snapshot.epoch + 1, .is_last = true});
    was_stopped_ = !job_.feed.had_ended();
    if (job_.store != nullptr) co_await commit(!was_stopped_);
    if (was_stopped_) co_return;
    for (const auto& sink : job_.sinks) sink->publish();
}

Task<> Conductor::send(Marker marker) {
    const std::uint64_t before = job_.settler.arrivals();
    job_.feed.request(marker);
    const auto has_arrived = [&] { return job_.settler.arrivals() != before && job_.storage.is_swept(); };
    co_await job_.shard.until(has_arrived);
}

Task<> Conductor::commit(bool is_finished) {
    Snapshot& snapshot = job_.snapshot;
    ++snapshot.epoch;
    snapshot.is_finished = is_finished;
    const std::function<void()> work = [&] {
        if (job_.storage.cut(snapshot.epoch, job_.store->store_folder(snapshot.epoch))) {
            snapshot.store_epoch = snapshot.epoch;
            snapshot.abandoned.clear();
        }
        for (const auto& sink : job_.sinks) sink->sync();
        job_.store->commit(snapshot);
    };
    co_await job_.shard.offload(work);
    ++checkpoints_;
}

void Conductor::request_stop() noexcept {
    is_stopping_ = true;
    job_.shard.notify();
}

std::uint64_t Conductor::request_checkpoint() noexcept {
    const std::uint64_t number = ++requested_;
    job_.shard.notify();
    return number;
}

}  // namespace keyline::dataflow
