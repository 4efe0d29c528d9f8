#pragma once

#include "connector/follow/cursor.hpp"
#include "connector/text_chunks.hpp"

namespace keyline::connector::follow {

inline constexpr std::string_view source_definition = "followed files";

/// Reads what the addresses name, and goes on as files grow, are rotated and appear. Throws `Error` if an address names
/// a folder, a pipe or an output of the job, or is not the one that was saved.
std::unique_ptr<dataflow::Source> make_reader(const std::vector<std::string>& addresses, Spelling spelling,
                                              const dataflow::SourceSetup& setup, std::unique_ptr<TextChunks> chunks);

}  // namespace keyline::connector::follow
