#pragma once

#include <keyline/detail/typed/link.hpp>
#include <keyline/windowed.hpp>

namespace keyline::detail {

/// The part of a windowed stream that needs no types, shared by the copies of its handle. Each method adds an operator
/// for its kind of window.
class WindowNode {
public:
    // These throw `Error` if the stream lacks the times that they need.
    WindowNode(const Link& input, Windows windows);
    WindowNode(const Link& input, Sessions sessions);
    WindowNode(const Link& input, TrailingWindows windows);
    WindowNode(const Link& input, CountWindows windows);

    const Link& input() const { return input_; }
    CountWindows counts() const { return counts_; }
    Micros span() const { return span_; }

    Link results(WindowSpec spec);
    /// `running` reads each record once for each of its windows, with the keys that `label` gives.
    Link running_results(Label label, KeyedSpec running);
    Link sessions(SessionSpec spec);
    /// `moved` reads the steps of the windows of these packed records.
    Link sliding(const Link& records, PackedStep step, KeyedSpec moved, std::optional<Ttl> ttl);
    /// `keys` only describes those.
    Link late_records(const PackedStep& keys);

private:
    /// Notes a node that sets late records aside unless they are read.
    Link judge(const Link& link);

    Link input_;
    Windows windows_;
    Micros gap_ = 0;
    Micros span_ = 0;
    CountWindows counts_{};
    std::vector<NodeId> judges_;
    std::optional<Link> late_;
};

}  // namespace keyline::detail
