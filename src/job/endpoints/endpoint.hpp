#pragma once

#include "io/envelope.hpp"
#include "job/flow/step.hpp"

namespace keyline::job {

struct StandIns;

/// Where a source reads or a sink writes, and in what format.
struct Endpoint {
    /// `entries` are the source's or the sink's, and `address` is its `read` or `write`. Addresses from the command
    /// line take its place, unless there are none. Throws `Error`.
    Endpoint(const YamlNode& entries, const YamlNode& address, const std::vector<std::string>& replacements);

    std::vector<std::string> addresses;
    /// Empty unless the records are messages, which have keys whatever the format.
    std::string topic;
    /// The job file's own address is a topic, or the one that replaces it.
    bool is_for_topic = false;
    /// The same for HTTP.
    bool is_for_http = false;
    /// Of a sink: it answers requests. It has the address `-`, for when its source has been replaced by a file.
    bool replies = false;
    /// Of the values.
    format::Options format;
    /// As far as the entries say: it has no key type.
    io::Wrapping wrapping;
    /// Set while the job's tests run.
    StandIns* stand_ins = nullptr;
};

/// A path of the job file, as seen from the current folder.
std::string beside_job(const Document& document, const std::string& path);

/// Throws what a connector or a format has against a source or a sink, at its `entry` if it has that.
[[noreturn]] void refuse_endpoint(const YamlNode& entries, std::string_view entry, const Error& error);

/// The same for what is wrong with its formats.
[[noreturn]] void refuse_formats(const YamlNode& entries, const Error& error);

/// These throw `Error`.
std::unique_ptr<Step> make_source(const YamlNode& entries, Endpoint endpoint, const Types& types);
std::unique_ptr<Step> make_sink(const YamlNode& entries, Endpoint endpoint, const Shape& input);

}  // namespace keyline::job
