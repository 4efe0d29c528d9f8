#include "dataflow/run/conductor.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

/// The work of a checkpoint should stay under a tenth of the time, together with the compactions that it causes.
constexpr int rest_per_work = 19;

}  // namespace

Task<> Conductor::run() {
    runtime::Platform& platform = job_.shard.platform();
    const auto is_wanted = [&] { return is_ending() || requested_ != served_; };
    std::uint64_t written = 0;
    const runtime::Duration usual_rest = rest_after({});
    for (runtime::Duration rest = usual_rest; !is_ending();) {
        const auto due = job_.store == nullptr ? std::nullopt : std::optional(platform.steady_clock() + rest);
        co_await job_.shard.until(is_wanted, due);
        rest = std::max(rest, usual_rest);  // A checkpoint that was held up leaves no rest, but only once.
        // The passing of time alone is not worth a checkpoint, but what it sets off is.
        const std::uint64_t written_before = std::exchange(written, job_.records_written());
        if (is_ending() || (!is_wanted() && !job_.feed.has_dealt_since_request() && written == written_before))
            continue;

        const std::uint64_t requested = requested_;
        if (requested != served_) co_await take_in_accepted();
        if (is_ending()) break;
        const runtime::Duration start = platform.steady_clock();
        co_await send({.epoch = job_.snapshot.epoch + 1});
        co_await commit(false);
        served_ = requested;
        on_checkpoint();
        rest = rest_after(platform.steady_clock() - start);
    }

    job_.feed.wind_down();
    const auto is_drained = [this] { return job_.feed.is_drained(); };
    co_await job_.shard.until(is_drained);
    co_await send({.epoch = job_.store == nullptr ? 0 : job_.snapshot.epoch + 1, .is_last = true});
    was_stopped_ = !job_.feed.had_ended();
    if (job_.store != nullptr) {
        co_await commit(true);
    } else {
        co_await finish_without_state();
    }
    if (was_stopped_) co_return;
    for (const auto& sink : job_.sinks) sink->publish();
}

bool Conductor::is_ending() const {
    return is_stopping_ || job_.feed.has_ended() || (until_end_ && job_.feed.is_caught_up());
}

/// A host that asks for a checkpoint takes what it has pushed to be safe afterwards.
Task<> Conductor::take_in_accepted() {
    for (std::size_t number = 0; number < job_.feed.source_count(); ++number) {
        Source& source = job_.feed.source(number);
        source.mark_accepted();
        const auto is_in = [&] { return source.has_given_marked() || is_ending(); };
        co_await job_.shard.until(is_in);
    }
}

runtime::Duration Conductor::rest_after(runtime::Duration took) {
    if (job_.committer == nullptr) return std::max(every_ - took, rest_per_work * took);
    // An outage can hold up a barrier too, so one slow checkpoint says nothing of the next.
    const runtime::Duration before = std::exchange(worked_, took - waited_);
    return std::min(std::max(every_ - took, rest_per_work * std::min(before, worked_)), job_.committer->longest_rest());
}

Task<> Conductor::send(Marker marker) {
    const std::uint64_t before = job_.settler.arrivals();
    sent_at_ = job_.shard.platform().steady_clock();
    job_.feed.request(marker);
    const auto has_arrived = [&] { return job_.settler.arrivals() != before && job_.storage.is_swept(); };
    co_await job_.shard.until(has_arrived);
}

Task<> Conductor::commit(bool is_last) {
    Snapshot& snapshot = job_.snapshot;
    ++snapshot.epoch;
    snapshot.is_finished = is_last && !was_stopped_;
    const std::function<void()> work = [&] {
        if (job_.storage.cut(snapshot.epoch, job_.store->store_folder(snapshot.epoch))) {
            snapshot.store_epoch = snapshot.epoch;
            snapshot.abandoned.clear();
        }
        job_.feed.sync();
        for (const auto& sink : job_.sinks) sink->sync();
        if (job_.committer == nullptr) {
            job_.store->commit(snapshot);
        } else {
            job_.committer->prepare(snapshot.epoch);
            snapshot.parts.back().saved = job_.committer->receipt();
            job_.store->prepare(snapshot);
            const runtime::Duration start = job_.shard.platform().steady_clock();
            job_.committer->commit();
            waited_ = job_.shard.platform().steady_clock() - start;
            job_.store->confirm();
        }
        for (const auto& sink : job_.sinks) sink->confirm();
        job_.feed.acknowledge(is_last);
    };
    co_await job_.shard.offload(work);
    committed_at_ = job_.shard.platform().steady_clock();
    last_duration_ = committed_at_.load() - sent_at_;
    total_duration_ = total_duration_.load() + last_duration_.load();
    ++checkpoints_;
}

std::optional<CheckpointMetrics> Conductor::checkpoint_times() const {
    if (checkpoints_ == 0) return std::nullopt;
    const runtime::Duration committed_at = committed_at_;
    return {{last_duration_.load(), total_duration_.load(), job_.shard.platform().steady_clock() - committed_at}};
}

/// A job that was stopped takes its transaction back, as it leaves its files unpublished.
Task<> Conductor::finish_without_state() {
    const std::function<void()> commit = [this] { job_.committer->commit(); };
    if (job_.committer != nullptr && (!was_stopped_ || !job_.committer->is_transactional()))
        co_await job_.shard.offload(commit);
    for (const auto& sink : job_.sinks) sink->confirm();
    if (!was_stopped_) job_.feed.acknowledge(true);
}

void Conductor::request_stop() noexcept {
    if (job_.committer != nullptr) job_.committer->hurry();
    is_stopping_ = true;
    job_.shard.notify();
}

std::uint64_t Conductor::request_checkpoint() noexcept {
    const std::uint64_t number = ++requested_;
    job_.shard.notify();
    return number;
}

}  // namespace keyline::dataflow
