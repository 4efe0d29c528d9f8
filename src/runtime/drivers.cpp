#include "runtime/drivers.hpp"

#include "runtime/resident.hpp"
#include "runtime/spin.hpp"

#include <algorithm>
#include <ctime>

namespace keyline::runtime {
namespace {

using namespace std::chrono_literals;

/// From this length on, a step gains more from a core of its own than handing it over costs.
constexpr Duration long_step = 10us;
/// What a step over a full batch counts for at least, since more is sure to be waiting.
constexpr Duration bulk_step = 50us;
constexpr Duration bearable_debt = 300us;
constexpr Duration most_debt = 20ms;
/// A thread that was held up makes one long step, and a few more to catch up.
constexpr unsigned bearable_streak = 8;
/// The wait before shards are gathered. It doubles whenever they have to be spread again soon.
constexpr Duration least_patience = 1ms;
constexpr Duration most_patience = 1s;
constexpr Duration soon = 100ms;

/// Tells whether a thread has to share its core. Its spinning would then take time from the other, who may be the very
/// client that it waits for, and the kernel runs a thread that has slept sooner than one that has spun.
class Rivalry {
public:
    bool is_keen() const { return score_ > 1; }

    void note_sleep(Duration length) { slept_ += length; }

    void look(Duration now) {
        if (now - looked_at_ < window) return;
        timespec used{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
        const Duration ran = std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec / 1000);
        const Duration awake = now - std::exchange(looked_at_, now) - std::exchange(slept_, {});
        const Duration lost = awake - (ran - std::exchange(ran_, ran));
        score_ = std::clamp(score_ + (lost > window / 16 ? 1 : -1), 0, 8);
    }

private:
    static constexpr Duration window = 8ms;

    Duration looked_at_{};
    Duration slept_{};
    Duration ran_{};
    int score_ = -1;  // The first look has nothing to compare with.
};

}  // namespace

bool Drivers::Strain::add(Duration start, Duration length) {
    debt_ = std::max(eased_at_ - start, Duration{});
    streak_ = debt_ == Duration{} ? 1 : streak_ + 1;
    debt_ = std::min(debt_ + length, most_debt);
    eased_at_ = start + length + debt_;
    return streak_ > bearable_streak && debt_ > bearable_debt;
}

Drivers::Drivers(const std::vector<Shard*>& shards, const std::atomic<bool>& ending, std::function<void()> end,
                 Duration spin)
    : ending_(ending),
      end_(std::move(end)),
      spin_(spin),
      earlier_shortages_(memory_shortages()),
      patience_(least_patience) {
    for (Shard* shard : shards) all_.push_back(&seats_.emplace_back(*shard));
}

void Drivers::run(unsigned index) {
    std::exception_ptr error;
    try {
        drive(seats_[index]);
    } catch (...) {
        // A thread that has ended takes its transfers with it, also those that it started for another shard.
        if (!ending_) error = std::current_exception();
        end_();  // No thread may go on with the shard that has failed.
    }
    if (index == 0 && is_gathered_) spread({});
    if (error) std::rethrow_exception(error);
}

void Drivers::drive(Seat& own) {
    Platform& platform = own.shard.platform();
    const bool is_first = &own == all_.front();
    Strain strain;
    Rivalry rivalry;
    Duration now = platform.steady_clock();
    if (is_first) next_look_ = all_.size() == 1 ? Duration::max() : now + patience_;
    for (Duration worked_at = now; !ending_.load(std::memory_order_relaxed);) {
        bool has_worked = false;
        for (Seat* seat : driven_by(own)) {
            if (seat == &own || seat->hand.load(std::memory_order_acquire) == Hand::lent)
                has_worked |= step(*seat, own, strain, now);
        }
        if (is_first && now >= next_look_) reconsider(now);
        if (own.hand.load(std::memory_order_relaxed) == Hand::asked) {
            lend(own);
            rivalry = {};
            worked_at = now = platform.steady_clock();
            continue;
        }
        if (has_worked) {
            worked_at = now;
            continue;
        }
        rivalry.look(now);
        // Work that was handed off needs the core more than a spin does, unless another is free.
        const bool is_core_wanted = rivalry.is_keen() || (own.shard.offloads_ != 0 && !(is_first && is_gathered_));
        const bool spins = now - worked_at < spin_ && !is_core_wanted;
        spins ? relax() : sleep(own, now);
        const Duration before = std::exchange(now, platform.steady_clock());
        if (!spins) rivalry.note_sleep(now - before);
    }
}

bool Drivers::step(Seat& seat, Seat& driver, Strain& strain, Duration& now) {
    Shard& shard = seat.shard;
    if (!shard.step(0, now)) return false;
    const Duration start = std::exchange(now, shard.platform().steady_clock());
    const Duration length = std::max(now - start, std::exchange(shard.has_bulk_, false) ? bulk_step : Duration{});
    if (length < long_step) return true;
    const bool is_strained = strain.add(now - length, length);
    driver.eased_at.store(strain.eased_at(), std::memory_order_relaxed);
    if (is_strained && &driver == all_.front() && is_gathered_) spread(now);
    return true;
}

std::span<Drivers::Seat* const> Drivers::driven_by(const Seat& driver) {
    const unsigned index = all_.size() == 1 ? 0 : driver.shard.index();
    return std::span(all_).subspan(index, index == 0 && is_gathered_ ? all_.size() : 1);
}

void Drivers::reconsider(Duration now) {
    next_look_ = now + least_patience;
    // An allocator lets only the thread that made a block use it again, so from here on each thread keeps its shard.
    if (memory_shortages() != earlier_shortages_) {
        if (is_gathered_) spread(now);
        next_look_ = Duration::max();
        return;
    }
    if (is_gathered_) return;
    const auto is_at_ease = [&](const Seat* seat) { return seat->eased_at.load(std::memory_order_relaxed) < now; };
    if (!std::ranges::all_of(all_, is_at_ease)) return;
    is_gathered_ = true;
    gathered_at_ = now;
    for (Seat* seat : std::span(all_).subspan(1)) {
        seat->hand = Hand::asked;
        seat->shard.notify();
    }
}

void Drivers::spread(Duration now) {
    is_gathered_ = false;
    patience_ = now - gathered_at_ < soon ? std::min(2 * patience_, most_patience) : least_patience;
    next_look_ = now + patience_;
    for (Seat* seat : std::span(all_).subspan(1)) {
        seat->hand = Hand::own;
        seat->hand.notify_one();
    }
}

void Drivers::lend(Seat& seat) {
    Shard& first = all_.front()->shard;
    seat.shard.sleeper_ = &first;
    if (Hand asked = Hand::asked; seat.hand.compare_exchange_strong(asked, Hand::lent)) {
        first.notify();
        seat.hand.wait(Hand::lent);
    }
    seat.shard.sleeper_ = &seat.shard;
}

void Drivers::sleep(Seat& driver, Duration now) {
    Shard& own = driver.shard;
    own.reactor().poll();
    own.fall_asleep();
    full_fence();
    bool is_idle = !ending_.load(std::memory_order_relaxed) && driver.hand != Hand::asked;
    Duration due = Duration::max();
    for (Seat* seat : driven_by(driver)) {
        if (seat != &driver && seat->hand != Hand::lent) continue;
        if (seat != &driver) seat->shard.reactor().poll();
        is_idle = is_idle && !seat->shard.can_go_on(now);
        due = std::min(due, seat->shard.next_deadline().value_or(due));
        const std::optional<int> busy = seat->shard.reactor().descriptor_if_busy();
        if (seat == &driver || !busy || !seat->watch.done) continue;
        seat->watch = {.kind = Transfer::Kind::readable, .descriptor = *busy};
        own.reactor().submit(seat->watch);
    }
    // Waking up takes about as long as the spin.
    if (is_idle && due - now > spin_)
        own.reactor().sleep(due == Duration::max() ? std::nullopt : std::optional(due - now - spin_ / 2));
    own.asleep_.store(false, std::memory_order_relaxed);
}

void Shard::run(const std::atomic<bool>& ending, Duration spin) {
    Drivers({this}, ending, [] {}, spin).run(0);
}

}  // namespace keyline::runtime
