#pragma once

#include "dataflow/operator.hpp"

namespace keyline::dataflow {

/// Puts each record's watermark before its position, without changing their order. Records can then be merged with what
/// time sets off, which comes between the last record before its time was reached and the first one after.
std::unique_ptr<Operator> make_retime();

/// The index in its chunk of the record that this descends from. Nothing if time set it off.
std::optional<std::uint32_t> record_index(const Position& position);

/// For what time set off: the last instant before it was due.
Micros time_of(const Position& position);

}  // namespace keyline::dataflow
