#pragma once

#include "connector/kafka/topic.hpp"
#include "dataflow/building.hpp"
#include "dataflow/time/source_clock.hpp"
#include "io/envelope.hpp"

/// An address and a format become a source or a sink. Nothing is opened until the job starts.
namespace keyline::io {

struct SourceSpec {
    /// For a source of one partition that may keep the job waiting.
    dataflow::LiveTime live_time() const { return {with_times, is_timed_by_arrival, idle}; }

    std::string name;
    /// Paths and patterns, or a topic alone, or `-` alone for standard input.
    std::vector<std::string> addresses;
    /// Of the values. Under an envelope, the schema is that of the table's rows.
    format::Options format;
    format::Schema schema;
    Wrapping wrapping;
    /// Adds each record's line number or offset, as an int, to its values as a second vector.
    bool with_offsets = false;

    // Only for a topic.
    /// Its partition, as an int, and its headers, as JSON, are the third and fourth vector. Its timestamp is its time.
    bool with_partitions = false;
    bool with_headers = false;
    bool with_times = false;
    connector::kafka::Properties properties;
    connector::kafka::Range range;
    std::optional<Micros> idle;
    /// The front end relies on the order of all records, which only one partition has.
    bool claims_total_order = false;

    /// Files are read for ever, through growth and rotation.
    bool follows = false;
    /// For a socket, where `with_times` gives each record the time of its arrival: the front end keeps that time.
    bool is_timed_by_arrival = false;
    /// A socket may listen on an address that is not loopback, for anyone.
    bool is_open = false;

    // Only for HTTP.
    /// What clients have to give as their bearer token, unless it is empty.
    std::string token;
    /// A request is answered only once it is synced to a log in the state folder.
    bool is_durable = true;
    /// The number of its request, as an int, is the fifth vector of the values.
    bool with_requests = false;
    /// Finds the records that the front end could make nothing of, so that their requests are refused whole. Shards
    /// call it at once.
    std::function<void(Records& records, Failures& failures)> vet;
};

struct SinkSpec {
    std::string name;
    /// A path, a topic, or `-` for standard output.
    std::string address;
    format::Options format;
    /// Of the values, or under an envelope of the table's rows.
    row::Type type;
    Wrapping wrapping;

    // Only for a topic.
    /// The second vector of the values has each message's headers, as a record or a JSON object.
    bool with_headers = false;
    connector::kafka::Properties properties;
};

/// Throws `Error` unless some connector serves the address.
void check_address(const std::string& address);

/// Whether the address is a path or a pattern.
bool is_path(std::string_view address);
/// Whether a source with this address listens for clients.
bool is_socket(std::string_view address);

/// What starts a message about keys or their format.
inline constexpr std::string_view about_key = "in the key, ";

/// These throw `Error` unless the formats suit the types and the transport.
void check_formats(const SourceSpec& spec);
void check_formats(const SinkSpec& spec);

/// The topic of an address whose records are messages, each with a key. Empty for one of files or lines.
std::string topic_of(const std::string& address);

/// How the keys of a topic are written under a bare `format`, and read if no registry has their schema. A source's
/// `key` type may be unknown.
format::Options implied_key_format(const std::optional<row::Type>& key);
/// How they are read, beside values of this format. Throws `Error` if its registry cannot be asked.
format::Options implied_key_format(const std::optional<row::Type>& key, const format::Options& values,
                                   const std::string& topic);
/// The type of a source's values or rows, if their format or their first file supplies one. Throws `Error`.
std::optional<row::Type> own_row_type(const format::Options& values, const std::vector<std::string>& addresses,
                                      Envelope envelope);

/// Its values are `row::RowColumn`s of `schema.carried`, or under an envelope of `Changes`. With a `key_format` its
/// keys are `row::RowColumn`s too. Throws `Error` if the address or the format is wrong.
detail::NodeId add_source(detail::Graph& graph, const SourceSpec& spec);

/// Writes the first vectors of `row::RowColumn`s of values and keys. Under an envelope, the values are of
/// `change_type`. Throws `Error` if the address or the format is wrong.
detail::NodeId add_sink(detail::Graph& graph, detail::NodeId input, const SinkSpec& spec);

}  // namespace keyline::io
