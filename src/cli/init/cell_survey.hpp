#pragma once

#include "cli/init/draft.hpp"
#include "cli/init/sample.hpp"

/// Formats whose records are cells of text. Each function says whether the sample is in its format, and if so fills in
/// the draft's format and schema.
namespace keyline::cli::init {

bool survey_csv(const Sample& sample, const Sample::Head& head, bool is_named_so, Draft& draft);
/// The lines of web servers, of syslog, and any that start with a time.
bool survey_log(const Sample& sample, std::span<const std::string_view> first_lines, Draft& draft);

}  // namespace keyline::cli::init
