#pragma once

#include <keyline/time.hpp>

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <utility>

namespace keyline {

/// A topic of Kafka, for `read`, `read_table` and `write`. `docs/kafka.md` describes what becomes of each field.
struct Topic {
    static constexpr Time earliest = Time::min();
    static constexpr Time latest = Time::max();

    /// `kafka://HOST:PORT[,...]/TOPIC`
    std::string address;
    /// Of librdkafka, such as those for TLS and SASL.
    std::map<std::string, std::string> properties{};

    // The rest is only for reading.
    /// Where a job with no saved offsets starts.
    Time start = earliest;
    /// The source ends with what the topic held when the job first started.
    bool ends = false;
    /// If it is set, the messages' timestamps are the records' times, and may be this far out of order.
    std::optional<Duration> max_delay{};
    /// How long a partition that is caught up may be quiet and still hold windows open, also under `with_time`.
    std::optional<Duration> idle{};
};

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

namespace detail {

/// A `Topic`, a `Live`, or any address alone.
struct Address : Topic {
    Address(Topic topic) : Topic(std::move(topic)), is_typed(true) {}
    Address(const Live& live)
        : Topic{.address = live.address, .idle = live.idle},
          follow(live.follow),
          open(live.open),
          token(live.token),
          durable(live.durable) {}
    template <std::convertible_to<std::string> Text>
    Address(const Text& text) : Topic{text} {}

    bool is_typed = false;
    bool follow = false;
    bool open = false;
    std::string token;
    bool durable = true;
};

}  // namespace detail
}  // namespace keyline
