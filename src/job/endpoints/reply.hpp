#pragma once

#include "io/endpoints.hpp"
#include "job/flow/step.hpp"

namespace keyline::job {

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
