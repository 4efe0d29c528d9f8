#pragma once

#include "job/yaml/document.hpp"

/// What a source or a sink says that only HTTP has.
namespace keyline::job {

/// Checks which of `write` and `reply` a sink has, and gives that. Throws `Error`.
const YamlNode& destination_of(const YamlNode& sink, const YamlNode& sources);

struct HttpEntries {
    std::string token;
    bool is_durable = true;
};

/// Throws `Error` if a source has them and is not for HTTP.
HttpEntries read_http_entries(const YamlNode& source, bool is_for_http);

}  // namespace keyline::job
