#pragma once

#include "format/format.hpp"

#include <keyline/detail/graph.hpp>

/// An address and a format become a source or a sink. Nothing is opened until the job starts.
namespace keyline::io {

struct SourceSpec {
    std::string name;
    /// Paths and patterns, or `-` alone for standard input.
    std::vector<std::string> addresses;
    format::Options format;
    format::Schema schema;
    /// Adds each record's line number, as an int, to its values as a second vector.
    bool with_offsets = false;
};

struct SinkSpec {
    std::string name;
    /// A path, or `-` for standard output.
    std::string address;
    format::Options format;
    row::Type type;
};

/// Throws `Error` unless some connector serves the address.
void check_address(const std::string& address);

/// Its values are `row::RowColumn`s of `schema.carried`. Throws `Error` if the address or the format is wrong.
detail::NodeId add_source(detail::Graph& graph, const SourceSpec& spec);

/// Writes the first vector of `row::RowColumn`s. Throws `Error` if the address or the format is wrong.
detail::NodeId add_sink(detail::Graph& graph, detail::NodeId input, const SinkSpec& spec);

}  // namespace keyline::io
