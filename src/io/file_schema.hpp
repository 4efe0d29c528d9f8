#pragma once

#include "format/format.hpp"

namespace keyline::io {

/// The type of the records of the first of some files, if their format puts a schema at their start. Empty for a
/// stream, which cannot be read twice. Throws `Error` if the file is missing or damaged.
std::optional<row::Type> type_in_file(const format::Options& options, const std::vector<std::string>& addresses);

}  // namespace keyline::io
