#pragma once

#include "connector/text_chunks.hpp"
#include "io/text/lines.hpp"

namespace keyline::io {

/// Decodes the pieces of one source of files or lines, in one run.
std::unique_ptr<connector::TextChunks> make_text_chunks(const SourceSpec& spec, const TextFormats& formats,
                                                        std::size_t shards);

}  // namespace keyline::io
