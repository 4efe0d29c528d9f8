#pragma once

#include "expr/aggregates/aggregate.hpp"
#include "expr/aggregation.hpp"

namespace keyline::expr {

/// One aggregate call. Equal calls are one.
struct AggregateCall {
    std::string definition;
    std::shared_ptr<const Aggregate> aggregate;
    std::vector<std::size_t> columns;  // Its arguments, as fields of the plan's `arguments`.
    Type type;
    std::size_t variable;    // Which the plan's `result` reads it as.
    std::size_t offset = 0;  // In a state.
    /// If set, it takes the place of `aggregate`.
    std::shared_ptr<const Removable> removable = nullptr;

    const Accumulator& accumulator() const {
        return removable ? static_cast<const Accumulator&>(*removable) : *aggregate;
    }
};

/// What an `Aggregation` runs.
struct AggregationPlan {
    /// Throws `Mistake`.
    AggregationPlan(const std::vector<NamedText>& entries, const Scope& record_scope, const Scope& result_scope);

    /// Gives the calls their places in a state, and finds the `traits`.
    void lay_out();

    Node arguments;
    std::vector<AggregateCall> calls;  // In the order of their definitions.
    Node result;
    std::size_t variables = 0;  // Those of the result scope, and then one per call.

    Uses record_uses;
    Uses result_uses;
    std::string definition;
    Accumulator::Traits traits{};
};

}  // namespace keyline::expr
