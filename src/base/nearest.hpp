#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keyline {

/// The name that `typed` is most likely a slip for, if any is close.
std::optional<std::string> nearest_name(std::string_view typed, const std::vector<std::string>& names);

}  // namespace keyline
