#pragma once

#include "base/names.hpp"

#include <map>
#include <optional>
#include <string>

namespace keyline::connector::kafka {

/// Settings of librdkafka. They may hold secrets, so they are never shown or saved.
using Properties = std::map<std::string, std::string>;

struct Topic {
    static bool is_address(std::string_view address) { return address.starts_with("kafka://"); }
    /// From `kafka://HOST:PORT[,...]/TOPIC`. Throws `Error`.
    static Topic at(std::string_view address, Properties properties = {});

    std::string brokers;
    std::string name;
    Properties properties;
};

/// Throws `Error` if librdkafka refuses the setting, or if keyline's guarantees depend on another.
void check_property(const std::string& name, const std::string& value);

/// The text with `_` for each character that a topic's name cannot have.
std::string as_topic_name(std::string text);

/// What part of a topic a source reads.
struct Range {
    /// Where a job with no saved offsets starts: `start_of_time` is the earliest record, and `end_of_time` what follows
    /// the latest.
    Micros start = start_of_time;
    /// It ends with what the topic held when the job first started.
    bool ends = false;
};

}  // namespace keyline::connector::kafka
