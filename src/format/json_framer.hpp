#pragma once

#include "format/format.hpp"

namespace keyline::format {

/// Where a frame's records are, when they are not its lines. Finding the last one's end has found them all.
struct JsonLayout : Layout {
    Array<Span> records;
};

/// Cuts JSON Lines, or else an array or a run of objects if that is how the input starts.
std::unique_ptr<Framer> json_framer();

}  // namespace keyline::format
