#pragma once

#include "job/flow/formula.hpp"
#include "row/zone.hpp"

namespace keyline::job {

/// A source's `time`. A date stands for its midnight in the source's zone.
class SourceTime {
public:
    /// Throws `Error`.
    SourceTime(const YamlNode& time, const Shape& records, row::Zone zone);

    const expr::Uses& uses() const { return formula_.uses(); }

    /// A record with no time fails.
    Array<Micros> evaluate(const Batch& batch, Failures& failures) const;

private:
    void start_days(Array<Micros>& days, std::string_view text, Failures& failures) const;

    Formula formula_;
    row::Zone zone_;
};

}  // namespace keyline::job
