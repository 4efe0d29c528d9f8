#pragma once

#include "base/arena.hpp"

namespace keyline::row {

/// Appends the standard alphabet, padded.
void write_base64(std::string_view bytes, Array<char>& out);

/// Reads the standard or the URL alphabet, padded or not, into `arena`.
bool parse_base64(std::string_view text, Arena& arena, std::string_view& bytes);

}  // namespace keyline::row
