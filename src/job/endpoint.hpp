#pragma once

#include "format/format.hpp"
#include "job/step.hpp"

namespace keyline::job {

/// Where a source reads or a sink writes, and in what format.
struct Endpoint {
    /// `entries` are the source's or the sink's, and `address` is its `read` or `write`. Addresses from the command
    /// line take its place, unless there are none. Throws `Error`.
    Endpoint(const Node& entries, const Node& address, const std::vector<std::string>& replacements);

    std::vector<std::string> addresses;
    format::Options format;
};

/// A path of the job file, as seen from the current folder.
std::string beside_job(const Document& document, const std::string& path);

/// Throws what a connector or a format has against a source or a sink, at its place in the job file.
[[noreturn]] void refuse_endpoint(const Node& entries, const Error& error);

/// These throw `Error`.
std::unique_ptr<Step> make_source(const Node& entries, Endpoint endpoint, const Types& types);
std::unique_ptr<Step> make_sink(const Node& entries, Endpoint endpoint, const Shape& input);

}  // namespace keyline::job
