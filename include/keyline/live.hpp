#pragma once

#include <keyline/time.hpp>

#include <optional>
#include <string>

namespace keyline {

/// An address for `read` and `read_table` whose records may keep the job waiting. `docs/live.md` describes each kind.
struct Live {
    /// A path or a pattern, `-` for standard input, `tcp://HOST:PORT` or `http://HOST:PORT/PATH`.
    std::string address;
    /// Files are read for ever, through growth, rotation and new files.
    bool follow = false;
    /// A socket may listen on an address that is not loopback, for anyone.
    bool open = false;
    /// For records that get their times from `with_time`: once the source has been caught up and quiet for this long,
    /// time moves on with the clock. Without it, the records of a socket have the times of their arrival.
    std::optional<Duration> idle{};

    // The rest is only for HTTP.
    /// What clients have to give as their bearer token, unless it is empty.
    std::string token{};
    /// If the job has a state folder, a request is answered only once it is safe on disk.
    bool durable = true;
};

}  // namespace keyline
