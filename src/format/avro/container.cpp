#include "format/avro/container.hpp"

#include "format/avro/values.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace keyline::format::avro {

std::optional<Header> Header::read(std::string_view bytes) {
    if (!bytes.starts_with(magic) && !magic.starts_with(bytes)) {
        throw Error("it is no Avro container file; if it holds bare records, give the format a `schema_file`");
    }
    Cursor in(bytes);
    std::string_view schema;
    std::string_view codec;
    try {
        in.bytes(magic.size());
        while (const std::size_t count = Walker().read_count({}, in)) {
            for (std::size_t i = 0; i < count; ++i) {
                const std::string_view name = read_bytes(in);
                const std::string_view value = read_bytes(in);
                if (name == "avro.schema") schema = value;
                if (name == "avro.codec") codec = value;
            }
        }
        in.bytes(mark_bytes);
    } catch (const Fault&) {
        if (in.ran_out()) return std::nullopt;
        throw Error("its Avro header is damaged, or over the limit of 64 MiB");
    }
    return Header{std::string(bytes.substr(0, bytes.size() - in.left())),
                  std::make_shared<Schema>(std::vector{std::string(schema)}), &Codec::named(codec)};
}

std::string header_for(std::string_view schema, const Codec& codec) {
    Array<char> out;
    out.append(magic);
    binary::write_zigzag(out, 2);
    for (const std::string_view text : {std::string_view("avro.codec"), codec.name, {"avro.schema"}, schema}) {
        write_bytes(out, text);
    }
    out.push_back(0);
    const XXH128_hash_t mark = XXH3_128bits(out.data(), out.size());
    stored::write_fixed(out, mark.low64);
    stored::write_fixed(out, mark.high64);
    return std::string(stored::view(out));
}

SchemaPtr stated_schema(const Options& options) {
    if (options.schema_file.empty()) return nullptr;
    const std::string text = binary::read_schema_file(options.schema_file);
    try {
        return std::make_shared<Schema>(std::vector{text});
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", options.schema_file, error.what()));
    }
}

std::string schema_to_write(const Options& options, const row::Type& type, const std::string& name) {
    return stated_schema(options) ? binary::read_schema_file(options.schema_file) : schema_for(type, name);
}

}  // namespace keyline::format::avro

namespace keyline::format {

std::optional<row::Type> avro_type_in(std::string_view head) {
    const std::optional<avro::Header> header = avro::Header::read(head);
    return header ? std::optional(binary::as_record(header->schema->type())) : std::nullopt;
}

}  // namespace keyline::format
