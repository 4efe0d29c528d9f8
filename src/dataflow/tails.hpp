#pragma once

#include "dataflow/position.hpp"

// The tails of what is ordered by time.
namespace keyline::dataflow {

/// Writes the tail of a record that has outlived its chunk, and stands at this time. Those at one time are in the order
/// of `place`. `origin` is for `carried_origin`.
void write_carried_tail(Array<char>& tail, Micros time, std::uint64_t place, std::string_view origin);
std::optional<std::string_view> carried_origin(const Position& position);

/// Starts the tail of what a clock timer sets off, which follows all else that its step emits in the chunk.
void write_clock_tail(Array<char>& tail, Micros due, std::uint16_t rank);
/// When the clock timer that set this off was due, if one did.
std::optional<Micros> clock_time_of(const Position& position);

/// The index in its chunk of the record that this descends from. Nothing if time set it off, or it has been carried.
std::optional<std::uint32_t> record_index(const Position& position);

/// For what time set off: the last instant before it was due.
Micros time_of(const Position& position);
std::uint16_t rank_of(const Position& position);

}  // namespace keyline::dataflow
