#pragma once

#include "format/formats.hpp"

/// Avro and Protobuf messages: bare, by a schema's file, or with the id of a schema in a registry.
namespace keyline::format {

MessageReader schema_message_reader(const Options& options, const Schema& schema, const Subject& subject);
MessageWriterPtr schema_message_writer(const Options& options, const row::Type& type, const Subject& subject);
std::optional<row::Type> schema_own_schema(const Options& options, const Subject& subject);

}  // namespace keyline::format
