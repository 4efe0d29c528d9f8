#include "format/binary/files.hpp"
#include "format/protobuf/source_files.hpp"
#include "format/schema_messages.hpp"

/// In a file, each message follows its length.
namespace keyline::format {
namespace {

class DelimitedFramer final : public Framer {
public:
    Frame cut(std::string_view bytes, bool at_end) override {
        return binary::cut_records(bytes, at_end, [](binary::Cursor& in) { return in.bytes(in.small_varint()); });
    }
};

class DelimitedDecoder final : public Decoder {
public:
    DelimitedDecoder(binary::WireTypePtr message, const Schema& schema)
        : message_(std::move(message)), columns_(schema), plan_(message_->plan(columns_, nullptr)) {}

    Decoded decode(std::string_view chunk, const Layout* layout, const std::shared_ptr<const void>& owner) override {
        const auto& records = static_cast<const binary::RecordsLayout&>(*layout);
        return binary::decode_records(chunk, records, message_, *plan_, columns_, owner);
    }

    std::vector<bool> fields_seen() const override { return columns_.fields_seen(); }

private:
    binary::WireTypePtr message_;
    binary::Columns columns_;
    std::unique_ptr<binary::Plan> plan_;
};

class DelimitedWriter final : public Writer {
public:
    DelimitedWriter(binary::WireTypePtr message, const row::Type& type)
        : message_(std::move(message)), encoder_(message_->encoder(type)) {}

    void encode(const row::Vector& values, ByteRows& out, Failures& failures) const override {
        binary::write_sized_rows(*encoder_, values, out, failures);
    }

private:
    binary::WireTypePtr message_;
    std::unique_ptr<binary::Encoder> encoder_;
};

Reader protobuf_reader(const Options& options, const Schema& schema) {
    const binary::WireTypePtr message = protobuf::stated_message(options).wire_type();
    return {[] { return std::make_unique<DelimitedFramer>(); },
            [message, schema] { return std::make_unique<DelimitedDecoder>(message, schema); }};
}

WriterPtr protobuf_writer(const Options& options, const row::Type& type) {
    return std::make_shared<DelimitedWriter>(protobuf::stated_message(options).wire_type(), type);
}

}  // namespace

extern constexpr Format protobuf_format{
    .name = "protobuf",
    .options = "proto_file message registry",
    .records = Format::binary,
    .reader = protobuf_reader,
    .writer = protobuf_writer,
    .message_reader = schema_message_reader,
    .message_writer = schema_message_writer,
    .own_schema = schema_own_schema,
    .lesson =
        {
            .summary = "Protobuf messages, with a `.proto` file or a registry",
            .details = "In a file, each message stands after its length. A source needs no `schema`.",
            .source = "read: bids.csv\nschema: {lot: string, price: int}",
            .sink = "write: kafka://localhost:9092/bids\nformat: {type: protobuf, registry: \"http://localhost:8081\"}",
        },
};

}  // namespace keyline::format
