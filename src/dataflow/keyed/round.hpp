#pragma once

#include "dataflow/keyed/clock_timers.hpp"
#include "state/states.hpp"

#include <deque>
#include <queue>

namespace keyline::dataflow {

/// One call of a front end's `Process`: some records, and the keys that time wakes among or after them. All their cells
/// are found beforehand, so nothing moves or is read from the store while it lasts.
class Round final : public detail::Events {
public:
    struct Plan {
        const Batch& records;
        /// Taken from the queue, in order.
        std::vector<TimerQueue::Entry> wakes;
        /// The records' keys and then those of the wakes, and their cells.
        const Keys& keys;
        void* const* cells;
        /// Wakes that are asked for meanwhile take place in this round if they sort before this.
        TimerQueue::Entry limit;
        /// Timers come between the records, by those records' watermarks. Otherwise they come after them all.
        bool interleaves;
        /// The step's watermark before the round, and the last one that is not the end of input after it.
        Micros watermark_before;
        Micros watermark_after;
        Micros wall_clock;
        /// Null if the step has none.
        ClockTimers* clock;
        /// If it is set, the wakes are from their queue, and fire those up to this time.
        std::optional<Micros> rings_until;
    };

    /// What an event's outputs descend from: a record, or one waking of a key.
    struct Cause {
        static constexpr std::uint32_t no_row = UINT32_MAX;

        bool is_record() const { return row != no_row; }

        std::uint32_t number = 0;
        std::uint32_t row = no_row;
        Micros due = 0;
        /// Of a waking by the clock: the event time that the key has come to.
        Micros time = 0;
    };

    Round(const detail::ProcessSpec& spec, const TimedCellType& type, TimerQueue& queue, detail::Pages& pages,
          Plan plan);

    const detail::Event* next() override;
    void set_timer(Micros due) override { requests_.push_back({Request::set, due}); }
    void cancel_timer(Micros due) override { requests_.push_back({Request::cancel, due}); }
    void set_clock_timer(Micros due) override { requests_.push_back({Request::set_clock, due}); }
    void cancel_clock_timer(Micros due) override { requests_.push_back({Request::cancel_clock, due}); }
    void erase() override { requests_.push_back({Request::erase}); }
    void undo() override;
    Micros now() const override { return plan_.wall_clock; }
    const Keys& keys() const override;

    bool is_by_clock() const { return plan_.rings_until.has_value(); }
    const Cause& cause(std::uint32_t event) const { return log_[event].cause; }

    /// After the call: puts states back in their cells, and gives the keys that have none any more.
    Keys finish();

private:
    struct Request {
        enum Kind : std::uint8_t { set, cancel, set_clock, cancel_clock, erase } kind;
        Micros due = 0;
    };
    struct Logged {
        Cause cause;
        std::uint32_t place;  // In the plan's keys.
    };
    using Wake = std::pair<TimerQueue::Entry, std::uint32_t>;

    TimedCell& cell() const { return *static_cast<TimedCell*>(plan_.cells[place_]); }
    void* state() const { return cell().moved_to != nullptr ? cell().moved_to : type_.state(&cell()); }
    ClockCell& clock_cell() const { return ClockCellType::header(state()); }
    /// Those of the key in hand that its waking is about.
    Timers& woken_timers() const { return is_by_clock() ? clock_cell().timers : cell().timers; }
    Micros& woken_for() const { return is_by_clock() ? clock_cell().armed : cell().armed; }
    Micros watermark_of(std::size_t row) const;
    Micros reached() const { return plan_.interleaves || !cause_.is_record() ? watermark_ : plan_.watermark_before; }
    bool is_past_the_end() const {
        return is_waking_ && (is_by_clock() ? plan_.rings_until == end_of_time : cause_.due > plan_.watermark_after);
    }
    Micros clock_of(std::size_t row) const;
    Micros expiry_of(const TimedCell& cell) const;

    void take_in_hand(std::size_t place);
    bool start_wake();
    const detail::Event* next_of_wake();
    const detail::Event* next_of_record();
    const detail::Event* emit(detail::Event::Kind kind, Micros time);
    void settle();
    void retire();
    void arm();
    void arm_clock();
    TimerQueue::Entry entry_for(Micros due) const;

    const detail::ProcessSpec& spec_;
    const TimedCellType& type_;
    TimerQueue& queue_;
    detail::Pages& pages_;
    Plan plan_;

    std::size_t next_row_ = 0;
    std::size_t next_wake_ = 0;
    std::priority_queue<Wake, std::vector<Wake>, std::greater<>> new_wakes_;

    // The key in hand.
    std::uint32_t place_ = 0;
    Cause cause_{};
    Micros watermark_ = start_of_time;
    bool is_waking_ = false;
    std::vector<Micros> due_timers_;  // The last is next.
    detail::Event event_;
    bool is_unsettled_ = false;
    std::vector<Request> requests_;

    Array<Logged> log_;
    mutable Keys event_keys_;
    std::vector<void*> retired_;
    std::deque<state::States> spare_states_;
};

}  // namespace keyline::dataflow
