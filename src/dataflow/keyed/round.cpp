#include "dataflow/keyed/round.hpp"

#include "dataflow/windows/slicing.hpp"

#include <algorithm>

namespace keyline::dataflow {

using detail::Event;
using Clock = detail::TimeToLive::Clock;

Round::Round(const detail::ProcessSpec& spec, const TimedCellType& type, TimerQueue& queue, detail::Pages& pages,
             Plan plan)
    : spec_(spec),
      type_(type),
      queue_(queue),
      pages_(pages),
      plan_(std::move(plan)),
      event_keys_(plan_.keys.are_words()) {}

Micros Round::watermark_of(std::size_t row) const {
    const Array<Micros>& own = plan_.records.watermarks;
    if (spec_.awaits_table && !plan_.interleaves) return own.empty() ? start_of_time : own[row];
    return own.empty() ? plan_.watermark_before : std::max(own[row], plan_.watermark_before);
}

/// The time from which the record's key lives on.
Micros Round::clock_of(std::size_t row) const {
    if (spec_.ttl && spec_.ttl->clock == Clock::wall) return plan_.wall_clock;
    return plan_.records.times.empty() ? start_of_time : plan_.records.times[row];
}

Micros Round::expiry_of(const TimedCell& cell) const {
    return spec_.ttl && cell.is_live ? std::clamp(cell.last, earliest_time, latest_time) + spec_.ttl->duration
                                     : end_of_time;
}

const Event* Round::next() {
    if (std::exchange(is_unsettled_, false)) settle();
    while (is_waking_ || start_wake()) {
        if (const Event* event = next_of_wake()) return event;
    }
    return next_row_ < plan_.records.size ? next_of_record() : nullptr;
}

/// Keys come mostly in the order of their places, so the cells that follow, and what they own, are fetched meanwhile.
void Round::take_in_hand(std::size_t place) {
    constexpr std::size_t ahead = 4;
    place_ = static_cast<std::uint32_t>(place);
    if (place + 3 * ahead >= plan_.keys.size()) return;
    for (std::size_t at = 0; at < std::min<std::size_t>(type_.size, 256) + 63; at += 64)
        __builtin_prefetch(static_cast<const char*>(plan_.cells[place + 3 * ahead]) + at);
    if (type_.inner().plain) return;
    type_.inner().prefetch(type_.state(plan_.cells[place + 2 * ahead]), false);
    type_.inner().prefetch(type_.state(plan_.cells[place + ahead]), true);
}

/// Takes the next wake in hand, unless a record comes before it.
bool Round::start_wake() {
    while (next_wake_ < plan_.wakes.size() || !new_wakes_.empty()) {
        const bool is_new = next_wake_ == plan_.wakes.size() ||
                            (!new_wakes_.empty() && new_wakes_.top().first < plan_.wakes[next_wake_]);
        const Micros due = (is_new ? new_wakes_.top().first : plan_.wakes[next_wake_]).due;
        if (next_row_ < plan_.records.size && (!plan_.interleaves || watermark_of(next_row_) < due)) return false;
        take_in_hand(is_new ? new_wakes_.top().second : plan_.records.size + next_wake_++);
        if (is_new) new_wakes_.pop();
        if (woken_for() != due) continue;

        watermark_ = is_by_clock() ? plan_.watermark_after : due;
        cause_ = {cause_.number + 1, Cause::no_row, due, std::max(cell().last, watermark_)};
        woken_timers().list_until(plan_.rings_until.value_or(due), pages_, due_timers_);
        std::ranges::reverse(due_timers_);
        return is_waking_ = true;
    }
    return false;
}

const Event* Round::next_of_wake() {
    while (!due_timers_.empty()) {
        const Micros due = due_timers_.back();
        due_timers_.pop_back();
        if (woken_timers().remove(due, pages_))
            return emit(is_by_clock() ? Event::Kind::clock_timer : Event::Kind::timer, due);
    }
    const bool may_expire =
        !is_by_clock() && spec_.ttl && spec_.ttl->clock != Clock::record_time && cause_.due <= plan_.watermark_after;
    if (may_expire && expiry_of(cell()) <= cause_.due) return emit(Event::Kind::expiry, expiry_of(cell()));
    is_waking_ = false;
    woken_for() = end_of_time;
    arm();
    return nullptr;
}

const Event* Round::next_of_record() {
    take_in_hand(next_row_);
    if (cause_.row != place_) cause_ = {cause_.number + 1, place_};
    watermark_ = watermark_of(next_row_);
    const Micros now = spec_.ttl && spec_.ttl->clock != Clock::watermark ? clock_of(next_row_)
                                                                         : std::min(watermark_, plan_.watermark_after);
    if (spec_.ttl && cell().is_live && expiry_of(cell()) <= now) return emit(Event::Kind::expiry, expiry_of(cell()));
    ++next_row_;
    return emit(Event::Kind::record, plan_.records.times.empty() ? start_of_time : plan_.records.times[place_]);
}

const Event* Round::emit(Event::Kind kind, Micros time) {
    void* const own = plan_.clock != nullptr ? plan_.clock->type->state(state()) : state();
    event_ = {kind,       static_cast<std::uint32_t>(log_.size()),    place_, own, time,
              watermark_, is_past_the_end() ? end_of_time : reached()};
    Logged& logged = *log_.extend(1);
    logged.cause = {cause_.number, cause_.row, cause_.due, cause_.time};
    logged.place = place_;
    is_unsettled_ = true;
    return &event_;
}

void Round::undo() {
    requests_.clear();
    is_unsettled_ = event_.kind == Event::Kind::expiry;
}

void Round::settle() {
    TimedCell& key = cell();
    const bool needs_arming = !key.is_live || !requests_.empty();
    if (event_.kind == Event::Kind::record) {
        key.last = std::max(key.last, clock_of(place_));
        key.is_live = true;
    }
    if (event_.kind == Event::Kind::expiry) requests_ = {{Request::erase}};
    for (const auto [kind, due] : requests_) {
        const Micros timer = std::clamp(due, earliest_time, latest_time);
        if (kind == Request::erase) retire();
        if (kind == Request::cancel) key.timers.remove(timer, pages_);
        if (kind == Request::cancel_clock) clock_cell().timers.remove(timer, pages_);
        if ((kind != Request::set && kind != Request::set_clock) || (is_past_the_end() && !spec_.timers_run_out))
            continue;
        (kind == Request::set ? key.timers : clock_cell().timers).add(timer, pages_);
        if (std::exchange(key.is_live, true)) continue;
        key.last = !is_waking_ ? clock_of(place_) : is_by_clock() ? cause_.time : cause_.due;
    }
    requests_.clear();
    if (needs_arming && !is_waking_) arm();
}

/// The front end may still read the old state, so the key goes on with a spare one.
void Round::retire() {
    constexpr std::size_t spares_at_once = 64;
    TimedCell& key = cell();
    retired_.push_back(state());
    if (spare_states_.empty() || spare_states_.back().size() == spares_at_once)
        spare_states_.emplace_back(type_.inner(), spares_at_once);
    key.moved_to = spare_states_.back().add_initial();
    key.timers.clear(pages_);
    key.last = start_of_time;
    key.is_live = false;
}

void Round::arm() {
    if (plan_.clock != nullptr) arm_clock();
    TimedCell& key = cell();
    const bool wakes_to_expire =
        spec_.ttl && spec_.ttl->clock != Clock::record_time && watermark_ <= plan_.watermark_after;
    Micros due = std::min(wakes_to_expire ? expiry_of(key) : end_of_time, key.timers.first());
    if (due == end_of_time || reached() == end_of_time) return;
    due = std::max(due, reached() + 1);
    if (due >= key.armed) return;

    key.armed = due;
    TimerQueue::Entry entry = entry_for(due);
    if (entry < plan_.limit) {
        new_wakes_.emplace(std::move(entry), place_);
    } else {
        queue_.add(std::move(entry));
    }
}

void Round::arm_clock() {
    ClockCell& key = clock_cell();
    // A timer that keeps setting another in the past must not keep the round from ending.
    const Micros due = std::max(key.timers.first(), is_by_clock() ? plan_.wall_clock + 1 : 0);
    if (due < key.armed) plan_.clock->queue.add(entry_for(key.armed = due));
}

TimerQueue::Entry Round::entry_for(Micros due) const {
    Array<char> bytes;
    plan_.keys.write(place_, bytes);
    return {due, QueuedKey(stored::view(bytes))};
}

const Keys& Round::keys() const {
    while (event_keys_.size() < log_.size()) event_keys_.add(plan_.keys, log_[event_keys_.size()].place);
    return event_keys_;
}

Keys Round::finish() {
    KEYLINE_CHECK(next() == nullptr);
    const StateType& inner = type_.inner();
    for (const void* state : retired_) inner.discard(state, pages_);
    Keys gone(plan_.keys.are_words());
    for (std::size_t place = 0; place < plan_.keys.size(); ++place) {
        auto& key = *static_cast<TimedCell*>(plan_.cells[place]);
        if (!key.is_live) gone.add(plan_.keys, place);
        if (key.moved_to == nullptr) continue;
        inner.destroy(type_.state(&key));
        inner.relocate(key.moved_to, type_.state(&key));
        inner.init(std::exchange(key.moved_to, nullptr));
    }
    return gone;
}

}  // namespace keyline::dataflow
