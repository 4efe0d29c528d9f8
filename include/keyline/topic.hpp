#pragma once

#include <keyline/time.hpp>

#include <map>
#include <optional>
#include <string>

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

}  // namespace keyline
