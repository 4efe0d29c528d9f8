#pragma once

#include "dataflow/operator.hpp"

namespace keyline::dataflow {

/// Puts each record's watermark before its position, without changing their order. Records can then be merged with what
/// time sets off, which comes between the last record before its time was reached and the first one after.
std::unique_ptr<Operator> make_retime();

/// Takes a duration off each record's watermark, for a merge with a stream whose watermark is held that far behind.
std::unique_ptr<Operator> make_hold_back(Micros by);

}  // namespace keyline::dataflow
