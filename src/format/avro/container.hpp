#pragma once

#include "format/avro/codec.hpp"
#include "format/avro/schema.hpp"
#include "format/formats.hpp"

/// A container file is a header, and then blocks: a count of records, their size, their bytes, and the header's mark.
namespace keyline::format::avro {

inline constexpr std::string_view magic = "Obj\x01";
inline constexpr std::size_t mark_bytes = 16;

struct Header {
    /// Empty if `bytes` end within it. Throws `Error` if it is damaged.
    static std::optional<Header> read(std::string_view bytes);

    std::string bytes;
    SchemaPtr schema;
    const Codec* codec = nullptr;

    std::string_view mark() const { return std::string_view(bytes).substr(bytes.size() - mark_bytes); }
};

/// The same bytes for the same schema and codec, so that a run can go on with the file of another.
std::string header_for(std::string_view schema, const Codec& codec);

/// The schema in `options.schema_file`, or null if there is none. Throws `Error`.
SchemaPtr stated_schema(const Options& options);

/// The text of that schema, or else of one under `name` that is made for `type`. Throws `Error`.
std::string schema_to_write(const Options& options, const row::Type& type, const std::string& name);

Reader file_reader(const Options& options, const format::Schema& schema);
WriterPtr file_writer(const Options& options, const row::Type& type);

}  // namespace keyline::format::avro

namespace keyline::format {

/// The type of a container file's records. Empty if `head` ends within its header. Throws `Error`.
std::optional<row::Type> avro_type_in(std::string_view head);

}  // namespace keyline::format
