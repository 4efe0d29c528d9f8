#pragma once

#include "io/endpoints.hpp"
#include "job/flow/step.hpp"

namespace keyline::job {

/// Checks which of `write` and `reply` a sink has, and gives that. Throws `Error`.
const YamlNode& destination_of(const YamlNode& sink, const YamlNode& sources);

struct HttpEntries {
    std::string token;
    bool is_durable = true;
};

/// Throws `Error` if a source has them and is not for HTTP.
HttpEntries read_http_entries(const YamlNode& source, bool is_for_http);

/// The entries of a sink that has `reply`.
class Reply {
public:
    /// Throws `Error`.
    Reply(const YamlNode& entries, const Shape& input);

    expr::Uses uses() const;
    const std::optional<Formula>& status() const { return status_; }
    /// Adds the sink, after all else. This must outlive the graph. Throws `Error`.
    detail::NodeId add(detail::Graph& graph, detail::NodeId input, const io::SinkSpec& spec) const;

private:
    Array<std::uint16_t> statuses(const Batch& batch, Failures& failures) const;

    const YamlNode& entries_;
    std::optional<Formula> to_;
    std::optional<Formula> status_;
    Micros timeout_ = 5'000'000;
};

}  // namespace keyline::job
