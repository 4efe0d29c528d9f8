#include "runtime/simulated_platform.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

namespace keyline::runtime {

class SimulatedPlatform::ShardReactor final : public Reactor {
public:
    ShardReactor(SimulatedPlatform& world, std::size_t shard) : world_(world), shard_(shard) {}

    void submit(Transfer& transfer) override { world_.pending_.push_back({&transfer, shard_}); }
    void poll() override {}
    void sleep(std::optional<Duration>) override {}
    void wake() noexcept override { world_.is_awake_[shard_] = true; }
    void cancel(Transfer& transfer) noexcept override {
        std::erase_if(world_.pending_, [&](const Pending& pending) { return pending.transfer == &transfer; });
        transfer.end(-ECANCELED);
    }
    void cancel_all() noexcept override {
        std::erase_if(world_.pending_, [&](const Pending& pending) { return pending.shard == shard_; });
    }

private:
    SimulatedPlatform& world_;
    std::size_t shard_;
};

std::unique_ptr<Reactor> SimulatedPlatform::make_reactor() {
    is_awake_.emplace_back(true);
    return std::make_unique<ShardReactor>(*this, is_awake_.size() - 1);
}

Duration SimulatedPlatform::steady_clock() {
    if (disk_latency != Duration::zero())
        now_ += disk_latency * static_cast<std::int64_t>(disk_.calls() - std::exchange(timed_calls_, disk_.calls()));
    return now_;
}

std::optional<Duration> SimulatedPlatform::set_alarm(Duration due) {
    if (!held_wall_clock) return due;
    alarms.insert(due.count());
    return std::nullopt;
}

bool SimulatedPlatform::step(const Shards& shards) {
    now_ += Duration(1);
    const std::size_t disk = shards.size();
    const std::size_t helpers = disk + 1;
    if (speeds_.empty() || random_() % 500 == 0) {
        speeds_.resize(helpers + 1);
        for (std::uint64_t& speed : speeds_) speed = std::uint64_t{1} << 3 * (random_() % 3);
    }
    std::vector<std::size_t> movable;
    for (std::size_t index = 0; index < pending_.size(); ++index) {
        if (!stalls_writes || pending_[index].transfer->kind == Transfer::Kind::read) movable.push_back(index);
    }
    const bool has_deadline = wake_sleepers(shards);

    std::vector<std::uint64_t> ends;
    ends.reserve(helpers + 1);
    for (std::size_t actor = 0; actor <= helpers; ++actor) {
        const bool can_act = actor == disk      ? !movable.empty()
                             : actor == helpers ? !offloads_.empty()
                                                : is_awake_[actor].load();
        ends.push_back((ends.empty() ? 0 : ends.back()) + (can_act && !is_held_up(actor) ? speeds_[actor] : 0));
    }
    if (ends.back() == 0 && stall_.was_felt && now_ < stall_.until) {
        now_ = stall_.until;
        return true;
    }
    if (ends.back() == 0) return has_deadline;
    const auto actor = static_cast<std::size_t>(std::ranges::upper_bound(ends, random_() % ends.back()) - ends.begin());
    if (actor == disk) {
        complete(movable[random_() % movable.size()]);
    } else if (actor == helpers) {
        std::swap(offloads_[random_() % offloads_.size()], offloads_.back());
        const std::function<void()> work = std::move(offloads_.back());
        offloads_.pop_back();
        work();
    } else {
        step_shard(shards[actor]);
    }
    return true;
}

bool SimulatedPlatform::is_held_up(std::size_t actor) {
    if (actor != stall_.actor || now_ >= stall_.until) return false;
    if (!std::exchange(stall_.was_felt, true)) ++felt_stalls_;
    return true;
}

/// Wakes the shards whose time has come, and says whether any waits for a time. If nothing else can happen, time leaps.
bool SimulatedPlatform::wake_sleepers(const Shards& shards) {
    std::optional<Duration> earliest;
    for (unsigned shard = 0; shard < shards.size(); ++shard) {
        const std::optional<Duration> deadline = shards[shard].next_deadline();
        if (deadline && *deadline <= now_) is_awake_[shard] = true;
        if (deadline && (!earliest || *deadline < *earliest)) earliest = deadline;
    }
    if (is_still() && earliest) now_ = *earliest;
    return earliest.has_value();
}

bool SimulatedPlatform::is_still() const {
    return pending_.empty() && offloads_.empty() &&
           std::find(is_awake_.begin(), is_awake_.end(), true) == is_awake_.end();
}

void SimulatedPlatform::step_shard(Shard& shard) {
    if (shard.step(random_() % 4 == 0 ? random_() : 0)) return;
    is_awake_[shard.index()] = false;
    shard.fall_asleep();
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (shard.step()) is_awake_[shard.index()] = true;
}

void SimulatedPlatform::complete(std::size_t index) {
    const auto [transfer, shard] = pending_[index];
    pending_.erase(pending_.begin() + static_cast<std::ptrdiff_t>(index));
    const bool is_of_file = transfer->kind == Transfer::Kind::read || transfer->kind == Transfer::Kind::write;
    transfer->end(is_of_file ? disk_.transfer(*transfer) : -ENOTSUP);
    is_awake_[shard] = true;
}

}  // namespace keyline::runtime
