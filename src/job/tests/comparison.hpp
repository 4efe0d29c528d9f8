#pragma once

#include "job/tests/stand_ins.hpp"

namespace keyline::job {

/// What differs between the list of records that a test expects and those of the sink, as lines; none if they agree.
/// Values are compared as the sink's type reads them. Throws `Error` if a record has a variable that the sink lacks.
std::vector<std::string> compare_records(const YamlNode& expected, const KeptSink& sink);

}  // namespace keyline::job
