#pragma once

#include <keyline/detail/graph.hpp>
#include <keyline/time.hpp>

namespace keyline {

// The kinds of window, which the functions below make.
using Windows = detail::Windows;
struct Sessions {
    Duration gap;
};
struct TrailingWindows {
    Duration span;
};
struct CountWindows {
    std::int64_t count;
    std::int64_t every;
};

// These throw `Error` if there can be no such windows.

/// Windows of `size` that start every `step`, counted from 1970. With a zone such as `America/New_York`, both are whole
/// days, which start at its midnights.
Windows hopping(Duration size, Duration step, std::string zone = {});
inline Windows tumbling(Duration size, std::string zone = {}) { return hopping(size, size, std::move(zone)); }
/// A key's records that are at most `gap` apart. The window ends that long after the last.
Sessions session(Duration gap);
/// For each record, at once: it and its key's earlier records with times in `(t - span, t]`.
TrailingWindows trailing(Duration span);
/// A key's last `count` records, as the last of them arrives and then for every `every` more.
CountWindows counting(std::int64_t count, std::int64_t every);
inline CountWindows counting(std::int64_t count) { return counting(count, count); }

/// The result of one key in the window from `start` up to, but without, `end`.
template <class T>
struct Windowed {
    Time start;
    Time end;
    T value;

    friend bool operator==(const Windowed&, const Windowed&) = default;
};

}  // namespace keyline
