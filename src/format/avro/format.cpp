#include "format/avro/container.hpp"
#include "format/schema_messages.hpp"

namespace keyline::format {

extern constexpr Format avro_format{
    .name = "avro",
    .extensions = ".avro",
    .options = "schema_file registry codec",
    .records = Format::binary,
    .reader = avro::file_reader,
    .writer = avro::file_writer,
    .schema_in_file = avro_type_in,
    .message_reader = schema_message_reader,
    .message_writer = schema_message_writer,
    .own_schema = schema_own_schema,
    .lesson =
        {
            .summary = "Avro container files, or messages with a schema file or a registry",
            .details = "It is the default for `.avro`. A source needs no `schema`.",
            .source = "read: bids.csv\nschema: {lot: string, price: int}",
            .sink = "write: bids.avro\nformat: {type: avro, codec: zstd}",
        },
};

}  // namespace keyline::format
