#pragma once

#include "format/format.hpp"

/// What the targets of all formats share.
namespace keyline::fuzz {

/// Has a field of every kind.
const row::Type& wide_type();
/// JSON Lines of that type.
std::string_view wide_records();

/// Each row as a line of JSON.
std::string json_lines(const row::Vector& values);

/// A line for each record, with its number, and its values or its fault.
std::string describe(const format::Decoded& decoded, std::string_view chunk, std::uint64_t first_line);

struct Reading {
    std::string records;  // As `describe` gives them.
    std::string refusal;
    std::vector<row::VectorPtr> rows;
};

/// Reads a file as a job does, in blocks of this size. With `resumes`, each block is the first of a new run, which has
/// only the last one's bookmark.
Reading read_in_blocks(const format::Reader& reader, std::string_view input, std::size_t block_bytes, bool resumes);

/// Requires that neither the size of the blocks nor resuming changes anything, and gives the good rows.
std::vector<row::VectorPtr> read_at_any_cut(const format::Reader& reader, std::string_view input, std::size_t cut);

/// A whole file, or nothing if the format cannot hold some row.
std::optional<std::string> file_of(const format::Options& options, const row::Vector& rows);

/// Requires that rows which are written in this format are read back the same.
void require_round_trip(const format::Options& options, const row::Vector& rows);

}  // namespace keyline::fuzz
