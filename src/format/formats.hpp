#pragma once

#include "format/message.hpp"

#include <functional>

/// What each format gives to the table in `format.cpp`.
namespace keyline::format {

/// A reader is two factories. They must own what they use, as what they make may outlive the reader.
struct Factories {
    std::function<std::unique_ptr<Framer>()> framer;
    std::function<std::unique_ptr<Decoder>()> decoder;
};

Factories json_reader(const Options& options, const Schema& schema);
Factories csv_reader(const Options& options, const Schema& schema);
Factories text_reader(const Options& options, const Schema& schema);
Factories regex_reader(const Options& options, const Schema& schema);
Factories avro_reader(const Options& options, const Schema& schema);
Factories protobuf_reader(const Options& options, const Schema& schema);
Factories bytes_reader(const Options& options, const Schema& schema);

std::shared_ptr<const Writer> json_writer(const Options& options, const row::Type& type);
std::shared_ptr<const Writer> csv_writer(const Options& options, const row::Type& type);
std::shared_ptr<const Writer> text_writer(const Options& options, const row::Type& type);
std::shared_ptr<const Writer> avro_writer(const Options& options, const row::Type& type);
std::shared_ptr<const Writer> protobuf_writer(const Options& options, const row::Type& type);
std::shared_ptr<const Writer> bytes_writer(const Options& options, const row::Type& type);

MessageReader json_message_reader(const Options& options, const Schema& schema, const Subject& subject);
MessageReader csv_message_reader(const Options& options, const Schema& schema, const Subject& subject);
MessageReader text_message_reader(const Options& options, const Schema& schema, const Subject& subject);
MessageReader regex_message_reader(const Options& options, const Schema& schema, const Subject& subject);
MessageReader schema_message_reader(const Options& options, const Schema& schema, const Subject& subject);
MessageReader plain_message_reader(const Options& options, const Schema& schema, const Subject& subject);

using MessageWriterPtr = std::shared_ptr<const MessageWriter>;
MessageWriterPtr json_message_writer(const Options& options, const row::Type& type, const Subject& subject);
MessageWriterPtr csv_message_writer(const Options& options, const row::Type& type, const Subject& subject);
MessageWriterPtr text_message_writer(const Options& options, const row::Type& type, const Subject& subject);
MessageWriterPtr schema_message_writer(const Options& options, const row::Type& type, const Subject& subject);
MessageWriterPtr plain_message_writer(const Options& options, const row::Type& type, const Subject& subject);

std::optional<row::Type> json_own_schema(const Options& options, const Subject& subject);
std::optional<row::Type> text_own_schema(const Options& options, const Subject& subject);
std::optional<row::Type> schema_own_schema(const Options& options, const Subject& subject);
std::optional<row::Type> plain_own_schema(const Options& options, const Subject& subject);

row::Type text_schema();
row::Type bytes_schema();

/// The type of the records of an Avro container file. Empty if `head` ends within its header. Throws `Error`.
std::optional<row::Type> avro_type_in(std::string_view head);

}  // namespace keyline::format
