#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>

namespace keyline {

using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;

struct Ttl {
    Duration duration;
};

/// An option of any operator with a state per key: the state goes this long after the key's last record. That is event
/// time if the stream has times, and else the wall clock.
constexpr Ttl ttl(Duration duration) { return {duration}; }

struct Horizon {
    Duration duration;
};

/// An option of `first` and `fold_early_stop`: promises that a key which has been silent for this long never comes
/// again. The key is then forgotten as with `ttl`, but what it gave is not taken back.
constexpr Horizon horizon(Duration duration) { return {duration}; }

namespace detail {

/// Whether `duration` is well within the range of `To`, so that converting it cannot overflow.
template <class To, class Rep, class Period>
bool fits(std::chrono::duration<Rep, Period> duration) {
    const double count = std::chrono::duration<double, typename To::period>(duration).count();
    using Limits = std::chrono::duration_values<typename To::rep>;
    return count >= static_cast<double>(Limits::min()) * 0.999 && count <= static_cast<double>(Limits::max()) * 0.999;
}

/// Rounds down, and throws if it is out of range.
template <class To, class Rep, class Period>
To convert(std::chrono::duration<Rep, Period> duration) {
    if constexpr (!std::is_same_v<To, decltype(duration)>) {
        if (!fits<To>(duration)) throw std::range_error("the time is out of range");
    }
    return std::chrono::floor<To>(duration);
}

template <class Rep, class Period>
std::int64_t to_micros(std::chrono::duration<Rep, Period> duration) {
    return convert<Duration>(duration).count();
}
template <class Clock, class Since>
std::int64_t to_micros(std::chrono::time_point<Clock, Since> time) {
    return to_micros(time.time_since_epoch());
}

}  // namespace detail
}  // namespace keyline
