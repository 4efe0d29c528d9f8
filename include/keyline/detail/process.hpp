#pragma once

#include <keyline/detail/logic.hpp>

#include <string_view>

// A keyed step that time acts on as well as records.
namespace keyline::detail {

struct Event {
    enum class Kind : std::uint8_t {
        record,
        timer,
        clock_timer,
        expiry,  // The key's time to live has run out. Its state and timers go after this.
    };

    Kind kind = Kind::record;
    /// Events are numbered from 0 in each call. `Produced::rows` and failures refer to them by this.
    std::uint32_t number = 0;
    std::uint32_t row = 0;  // Of a record.
    /// The key's state. It stays valid until the call ends, even if the key is erased and comes again.
    void* state = nullptr;
    /// The record's time, or when the timer was set for.
    Micros time = 0;
    /// The watermark just before a record, or the one that set a timer off.
    Micros watermark = 0;
    /// The step's own watermark. For a timer that only the end of input sets off, it is `end_of_time`.
    Micros reached = 0;
};

/// The records of a batch and the timers that come due among them, in the order of a plain loop.
class Events {
public:
    virtual ~Events() = default;

    /// Null after the last. What was asked for during the event before takes effect now.
    virtual const Event* next() = 0;

    // These act on the key of the present event. A key has at most one timer for any time.
    /// It fires when the watermark reaches `due`, or if it has already, as soon as the watermark moves on.
    virtual void set_timer(Micros due) = 0;
    virtual void cancel_timer(Micros due) = 0;
    /// The same by the time of day, for a step that `has_clock_timers`. It fires when the clock reaches `due`.
    virtual void set_clock_timer(Micros due) = 0;
    virtual void cancel_clock_timer(Micros due) = 0;
    /// Removes the key's state and timers.
    virtual void erase() = 0;
    /// For an event that failed: forgets what it has asked for, and does not renew the time to live.
    virtual void undo() = 0;

    /// The time of day when the batch came.
    virtual Micros now() const = 0;
    /// The keys of the events so far, by their numbers.
    virtual const Keys& keys() const = 0;
};

class Process {
public:
    virtual ~Process() = default;

    /// Called once, before anything else.
    virtual void bind(Pages& /*pages*/) {}

    /// Takes all events, and sets `out.rows` to the event that each output comes from. It sets `out.values`, unless all
    /// outputs are input records as they came. Unless it sets them, outputs have their event's key, and the time of
    /// their record or the last instant before their timer was due. `in` may have no records, and then no columns.
    /// With many outputs, it may stop in or after any event and set `out.resume_at`. It is then called again with the
    /// same records and events.
    virtual void run(Records& in, Events& events, Produced& out) = 0;
};

}  // namespace keyline::detail
