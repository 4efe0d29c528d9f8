#pragma once

#include "expr/aggregates/aggregate.hpp"

/// The forms of aggregates that must keep more than they otherwise do, so that records can leave.
namespace keyline::expr::removable {

using Pointer = std::shared_ptr<const Removable>;

// Of floats. They keep exact sums, and round only their results.
Pointer float_sum(bool is_mean);
Pointer spread(bool of_sample, bool takes_root);

// These keep each different value, and how often it is there.
Pointer extreme(bool of_text, bool greatest);
/// Lets through to `inner` the first record that enters with each value of its last argument, and the last to leave.
Pointer distinct(bool of_text, Pointer inner);
Pointer count();
Pointer quantile(double fraction);

// These keep each record's packed value, which is their first argument.
Pointer end(bool is_last);
Pointer list();
Pointer distinct_list();
/// The values whose second argument is best: `limit` of them as a list, or without that, just one.
Pointer best(bool by_text, bool greatest, std::optional<Int> limit);

/// How many of `count` values lie at or below their quantile.
Int rank_of_quantile(double fraction, Int count);
/// Fails unless the variance is finite.
double spread_result(const Risky& cell, double variance, bool takes_root);

}  // namespace keyline::expr::removable
