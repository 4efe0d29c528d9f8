#pragma once

#include "base/names.hpp"
#include "row/zone.hpp"

#include <keyline/detail/graph.hpp>

namespace keyline::dataflow {

/// Event times lie within about 146,000 years of 1970, and durations within 10,000 years, so no sum of them overflows.
inline constexpr Micros earliest_time = -(Micros{1} << 62);
inline constexpr Micros latest_time = Micros{1} << 62;
inline constexpr Micros longest_duration = 3'652'425 * row::micros_per_day;
inline constexpr std::int64_t most_windows_per_record = 100'000;

constexpr bool is_reckonable(Micros time) { return earliest_time <= time && time <= latest_time; }
inline constexpr const char* unreckonable_time = "its time is over 100,000 years away";

/// Rounds towards the past.
constexpr std::int64_t floor_divide(std::int64_t number, std::int64_t unit) {
    return number / unit - (number % unit < 0 ? 1 : 0);
}

/// The arithmetic of tumbling and hopping windows. Time is cut into slices wherever a window starts or ends, so that
/// each window is a run of whole slices. Windows and slices are numbered from the epoch.
class Slicing {
public:
    struct Slice {
        bool holds(Micros time) const { return begin <= time && time < end; }

        std::int64_t number = 0;
        Micros begin = 0;
        Micros end = 0;
        std::int64_t first_window = 0;
        std::int64_t last_window = 0;
        /// A record is late once the watermark has reached this.
        Micros first_end = 0;
    };

    /// Throws `Error` unless the windows are possible and within the limits.
    explicit Slicing(const detail::Windows& windows);

    /// One window, number 0, that ends with the input.
    bool is_global() const { return size_ == 0; }
    bool overlaps() const { return size_ > step_; }

    Slice slice_at(Micros time) const;
    Micros start_of_slice(std::int64_t slice) const;
    std::int64_t first_slice_of(std::int64_t window) const { return window * slices_per_step_; }
    std::int64_t slices_per_window() const { return slices_per_window_; }
    std::int64_t first_window_with(std::int64_t slice) const {
        return floor_divide(slice - slices_per_window_, slices_per_step_) + 1;
    }

    Micros start_of(std::int64_t window) const { return is_global() ? start_of_time : to_instant(window * step_); }
    Micros end_of(std::int64_t window) const { return is_global() ? end_of_time : to_instant(window * step_ + size_); }
    /// The first window whose end the watermark has not reached.
    std::int64_t first_open(Micros watermark) const;

private:
    Micros to_instant(Micros local) const { return zone_.is_utc() ? local : zone_.to_instant(local); }

    Micros size_;
    Micros step_;
    row::Zone zone_;
    /// If the size is no multiple of the step, windows end this far into a step, which then has two slices.
    Micros rest_ = 0;
    std::int64_t slices_per_step_ = 1;
    std::int64_t slices_per_window_ = 1;
};

}  // namespace keyline::dataflow
