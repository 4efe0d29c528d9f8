#include "format/binary/wire_type.hpp"
#include "format/formats.hpp"
#include "format/lines.hpp"

#include <fmt/core.h>

#include <algorithm>

/// `bytes`, `int32` and `int64`: a message is one plain value.
namespace keyline::format {
namespace {

using binary::Scalar;
using row::Kind;

/// 0 for `bytes`.
std::size_t width_of(const Options& options) { return options.type == "int32" ? 4 : options.type == "int64" ? 8 : 0; }

/// A plain type, or that of a record's only field. Throws `Error` unless the format can hold it.
void check_type(const Options& options, const row::Type& type) {
    const Kind kind = type.fields().size() == 1 ? type.fields().front().type.kind() : type.kind();
    const bool suits = width_of(options) == 0 ? kind == Kind::bytes || kind == Kind::string || kind == Kind::json
                                              : kind == Kind::timestamp || binary::may_convert(kind, Kind::integer);
    if (suits) return;
    throw Error(fmt::format("the format {} holds {}, not {}; choose another format", options.type,
                            width_of(options) == 0 ? "one value of bytes" : "one int", type.to_string()));
}

class PlainDecoder final : public MessageDecoder {
public:
    PlainDecoder(std::size_t width, const Schema& schema) : width_(width), columns_(schema) {}

    row::VectorPtr decode(const Messages& messages, std::vector<BadMessage>& bad) override {
        binary::Place& root = columns_.root();
        binary::Place& place = root.children.empty() ? root : *root.children.front();
        columns_.start(messages.size(), messages.owner);
        for (std::uint32_t row = 0; row < messages.size(); ++row) {
            try {
                root.column.set_present(row);
                messages.is_null(row) ? root.set_null(row) : columns_.set(place, row, value_of(messages.bodies[row]));
            } catch (const binary::Fault& fault) {
                root.set_null(row);
                bad.push_back({.message = row, .reason = fault.what(), .help = fault.help});
            }
        }
        return carried_part(columns_.finish(messages.size()), columns_.schema().carried);
    }

private:
    Scalar value_of(std::string_view body) const {
        if (width_ == 0) return Scalar::of_text(Kind::bytes, body);
        if (body.size() != width_) {
            throw binary::Fault(fmt::format("an int{} has {} bytes, but this has {}", 8 * width_, width_, body.size()));
        }
        const std::uint64_t bits = binary::read_big_endian(body);
        return Scalar::whole(Kind::integer,
                             width_ == 4 ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits));
    }

    std::size_t width_;
    binary::Columns columns_;
};

void write_value(std::size_t width, const row::Vector& values, std::size_t row, Array<char>& out) {
    const row::Vector& plain = values.children().empty() ? values : values.child(0);
    const Scalar given = plain.is_null(row) ? Scalar() : binary::scalar_at(plain, row);
    if (width == 0 && given.kind != Kind::null) return out.append(given.text);
    Scalar value = given;
    Array<char> room;
    const bool fits = binary::convert(value, Kind::integer, 0, room) &&
                      (width == 8 || value.number == static_cast<std::int32_t>(value.number));
    if (!fits) binary::cannot_write("", given, width == 0 ? "bytes" : width == 4 ? "int32" : "int64");
    binary::write_big_endian(out, static_cast<std::uint64_t>(value.number), width);
}

class PlainWriter final : public MessageWriter {
public:
    explicit PlainWriter(std::size_t width) : width_(width) {}

    void encode(const row::Vector& values, ByteRows& out, Failures& failures) const override {
        binary::write_rows(values.size(), out, failures, [&](std::size_t row, Array<char>& bytes) {
            if (!values.is_null(row)) write_value(width_, values, row, bytes);
        });
    }

private:
    std::size_t width_;
};

/// Unlike text, bytes have no byte-order mark.
class ByteLinesFramer final : public Framer {
public:
    Frame cut(std::string_view bytes, bool at_end) override {
        return {.end = at_end ? bytes.size() : bytes.rfind('\n') + 1};
    }
};

class ByteLinesDecoder final : public Decoder {
public:
    explicit ByteLinesDecoder(Schema schema) : schema_(std::move(schema)) {}

    Decoded decode(std::string_view chunk, const Layout* /*layout*/,
                   const std::shared_ptr<const void>& owner) override {
        Decoded decoded;
        for (std::size_t begin = 0, end = 0; begin < chunk.size(); begin = end + 1) {
            end = std::min(chunk.find('\n', begin), chunk.size());
            decoded.records.push_back(span_between(begin, end));
        }
        const auto lines = std::make_shared<row::Vector>(row::Type(Kind::bytes), decoded.records.size());
        std::ranges::transform(decoded.records, lines->values<std::string_view>().begin(),
                               [&](Span line) { return text_of(chunk, line); });
        lines->keep(owner);
        const row::VectorPtr columns[] = {lines};
        keep_good_rows(schema_, columns, decoded);
        return decoded;
    }

    std::vector<bool> fields_seen() const override { return {true}; }

private:
    Schema schema_;
};

class ByteLinesWriter final : public Writer {
public:
    void encode(const row::Vector& values, ByteRows& out, Failures& failures) const override {
        binary::write_rows(values.size(), out, failures, [&](std::size_t row, Array<char>& bytes) {
            const std::size_t begin = bytes.size();
            write_value(0, values, row, bytes);
            if (std::find(bytes.begin() + begin, bytes.end(), '\n') != bytes.end())
                throw binary::Fault("the format bytes cannot write a line feed within a line; write json or avro");
            bytes.push_back('\n');
        });
    }
};

row::Type bytes_schema() { return row::Type::record({{"data", row::Type(Kind::bytes)}}); }

Reader bytes_reader(const Options& /*options*/, const Schema& schema) {
    return {[] { return std::make_unique<ByteLinesFramer>(); },
            [schema] { return std::make_unique<ByteLinesDecoder>(schema); }};
}

WriterPtr bytes_writer(const Options& options, const row::Type& type) {
    check_type(options, type);
    return std::make_shared<ByteLinesWriter>();
}

MessageReader plain_message_reader(const Options& options, const Schema& schema, const Subject& /*subject*/) {
    check_type(options, schema.declared);
    return [width = width_of(options), schema] { return std::make_unique<PlainDecoder>(width, schema); };
}

MessageWriterPtr plain_message_writer(const Options& options, const row::Type& type, const Subject& /*subject*/) {
    check_type(options, type);
    return std::make_shared<PlainWriter>(width_of(options));
}

std::optional<row::Type> plain_own_schema(const Options& options, const Subject& subject) {
    if (width_of(options) == 0) return subject.is_key ? row::Type(Kind::bytes) : bytes_schema();
    return subject.is_key ? row::Type(Kind::integer) : binary::as_record(row::Type(Kind::integer));
}

}  // namespace

extern constexpr Format bytes_format{
    .name = "bytes",
    .records = Format::byte_lines,
    .reader = bytes_reader,
    .writer = bytes_writer,
    .fixed_schema = bytes_schema,
    .message_reader = plain_message_reader,
    .message_writer = plain_message_writer,
    .own_schema = plain_own_schema,
    .lesson =
        {
            .summary = "messages or lines as they are, each a record `{data: bytes}`",
            .source = "format: bytes",
            .steps = "- map: {size: octet_length(data)}",
            .given = "going once",
            .written = R"({"size":10})",
        },
};

extern constexpr Format int32_format{
    .name = "int32",
    .records = Format::binary,
    .message_reader = plain_message_reader,
    .message_writer = plain_message_writer,
    .own_schema = plain_own_schema,
    .lesson =
        {
            .summary = "a message's key or value of 4 bytes, as Java's clients write an `Integer`",
            .source = "read: kafka://localhost:9092/bids\nkey_format: int32\nvalue_format: json\nschema: {price: int}",
            .steps = "- set: {lot: $key}",
        },
};

extern constexpr Format int64_format{
    .name = "int64",
    .records = Format::binary,
    .message_reader = plain_message_reader,
    .message_writer = plain_message_writer,
    .own_schema = plain_own_schema,
    .lesson =
        {
            .summary = "a message's key or value of 8 bytes, as Java's clients write a `Long`",
            .source = "read: kafka://localhost:9092/bids\nkey_format: int64\nvalue_format: json\nschema: {price: int}",
            .steps = "- set: {lot: $key}",
        },
};

}  // namespace keyline::format
