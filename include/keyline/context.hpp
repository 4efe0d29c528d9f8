#pragma once

#include <keyline/detail/process.hpp>
#include <keyline/emitter.hpp>
#include <keyline/error.hpp>
#include <keyline/time.hpp>

namespace keyline {

/// What a function of `process` can do besides changing its state. All of it acts on the present key, takes effect when
/// the function returns, and is forgotten if it throws.
template <class T>
class Context : public Emitter<T> {
public:
    /// The record's event time, or when the timer was due.
    Time time() const { return Time(Duration(event_.time)); }
    Time watermark() const { return Time(Duration(event_.watermark)); }

    /// It fires when the watermark reaches `due`, or when input ends. A key has at most one timer for any time.
    void set_timer(Time due) {
        if (!has_timers_) throw Error("a timer was set, but nothing handles it; pass kl::on_timer(f) to process");
        events_.set_timer(detail::to_micros(due));
    }
    void cancel_timer(Time due) {
        if (has_timers_) events_.cancel_timer(detail::to_micros(due));
    }

    /// The time of day, which is the same for a whole batch. In a simulator, it is that of its clock.
    Time now() const { return Time(Duration(events_.now())); }

    /// It fires when the time of day reaches `due`, whether or not records come, or when input ends.
    void set_clock_timer(Time due) {
        if (!has_clock_timers_)
            throw Error("a clock timer was set, but nothing handles it; pass kl::on_clock_timer(f) to process");
        events_.set_clock_timer(detail::to_micros(due));
    }
    void cancel_clock_timer(Time due) {
        if (has_clock_timers_) events_.cancel_clock_timer(detail::to_micros(due));
    }

    /// Removes the key's state and timers. Its next record finds a new state.
    void erase() { events_.erase(); }

private:
    friend struct detail::Internals;

    Context(detail::Expansion<T>& outputs, detail::Events& events, const detail::Event& event, bool has_timers,
            bool has_clock_timers)
        : Emitter<T>(outputs),
          events_(events),
          event_(event),
          has_timers_(has_timers),
          has_clock_timers_(has_clock_timers) {}

    detail::Events& events_;
    const detail::Event& event_;
    bool has_timers_;
    bool has_clock_timers_;
};

template <class F>
struct OnTimer {
    using IsOption = void;

    F function;
};

/// An option of `process`: `f(due, state, context)` or `f(key, due, state, context)` is called for each timer.
template <class F>
OnTimer<F> on_timer(F f) {
    return {std::move(f)};
}

template <class F>
struct OnClockTimer {
    using IsOption = void;

    F function;
};

/// The same for each clock timer.
template <class F>
OnClockTimer<F> on_clock_timer(F f) {
    return {std::move(f)};
}

}  // namespace keyline
