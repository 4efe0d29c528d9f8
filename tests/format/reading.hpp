#pragma once

#include "format/format.hpp"

namespace keyline::format::test {

/// A record type from `name: type; ...`, where a type may be `[type]` or `{name: type; ...}`.
row::Type record_of(std::string_view fields);

/// Reads `input` in blocks, as the engine does. Gives a line per record: a good one as JSON, and a bad one as
/// `bad <its text> <culprit> reason | help`. If the framer throws, gives only `error: ` and the message.
std::string transcript(const Reader& reader, std::string_view input, std::size_t block_bytes);

/// The good records of a whole input.
row::VectorPtr rows_of(const Reader& reader, std::string_view input);

/// The header and all the rows, with `failure: reason` in place of those that cannot be written.
std::string written(const Options& options, const row::Vector& values);

}  // namespace keyline::format::test
