#pragma once

#include "base/names.hpp"

#include <string_view>

namespace keyline::job {

inline constexpr std::string_view duration_help = "write a whole number and a unit: `250ms`, `10s`, `5m`, `1h`, `7d`";
inline constexpr std::string_view size_help = "write a whole number and a unit: `64MiB`, `2GiB`";

/// Empty if the text is not a duration, or is one of over 10,000 years.
std::optional<Micros> parse_duration(std::string_view text);

/// In bytes. Empty if the text is not a size.
std::optional<std::int64_t> parse_size(std::string_view text);

}  // namespace keyline::job
