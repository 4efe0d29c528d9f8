#include "dataflow/windows/slicing.hpp"

#include "dataflow/building.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline {
namespace dataflow {

Slicing::Slicing(const detail::Windows& windows) : size_(windows.size), step_(windows.step) {
    if (is_global()) return;
    if (step_ <= 0 || size_ < 0 || size_ > longest_duration)
        throw Error("a window must last from 1 microsecond to 10,000 years");
    if (step_ > size_)
        throw Error(
            "windows that start less often than they last would leave records out; use a step of at most the size");
    if ((size_ - 1) / step_ >= most_windows_per_record) {
        throw Error(fmt::format("each record would be in {} windows, and the limit is {}; use a longer step",
                                (size_ - 1) / step_ + 1, most_windows_per_record));
    }
    if (!windows.zone.empty()) {
        const std::optional<row::Zone> zone = row::Zone::named(windows.zone);
        if (!zone)
            throw Error(fmt::format("there is no time zone \"{}\"; use a name such as Europe/Berlin", windows.zone));
        if (size_ % row::micros_per_day != 0 || step_ % row::micros_per_day != 0) {
            throw Error("only windows of whole days follow a zone; leave it out, and they are aligned to the epoch");
        }
        zone_ = *zone;
    }
    rest_ = size_ % step_;
    slices_per_step_ = rest_ == 0 ? 1 : 2;
    slices_per_window_ = size_ / step_ * slices_per_step_ + slices_per_step_ - 1;
}

Micros Slicing::start_of_slice(std::int64_t slice) const {
    const std::int64_t step = floor_divide(slice, slices_per_step_);
    return to_instant(step * step_ + (slice == step * slices_per_step_ ? 0 : rest_));
}

Slicing::Slice Slicing::slice_at(Micros time) const {
    if (is_global()) return {.begin = start_of_time, .end = end_of_time, .first_end = end_of_time};
    Slice slice{.number = floor_divide(zone_.is_utc() ? time : zone_.to_local(time), step_) * slices_per_step_};
    // Where the clocks change, the local time only says roughly where an instant lies.
    while ((slice.begin = start_of_slice(slice.number)) > time) --slice.number;
    while ((slice.end = start_of_slice(slice.number + 1)) <= time) {
        slice.begin = slice.end;
        ++slice.number;
    }
    slice.first_window = first_window_with(slice.number);
    slice.last_window = floor_divide(slice.number, slices_per_step_);
    slice.first_end = end_of(slice.first_window);
    return slice;
}

std::int64_t Slicing::first_open(Micros watermark) const {
    if (is_global()) return watermark == end_of_time ? 1 : 0;
    // Past the times that records may have, by more than any window lasts.
    return slice_at(std::clamp(watermark, earliest_time, latest_time + 2 * longest_duration)).first_window;
}

}  // namespace dataflow

void detail::check_windows(const Windows& windows) { std::ignore = dataflow::Slicing(windows); }

}  // namespace keyline
