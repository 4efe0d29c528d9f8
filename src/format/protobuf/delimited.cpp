#include "format/binary/files.hpp"
#include "format/formats.hpp"
#include "format/protobuf/source_files.hpp"

/// In a file, each message follows its length.
namespace keyline::format {
namespace {

class DelimitedFramer final : public Framer {
public:
    Frame cut(std::string_view bytes, bool at_end) override {
        return binary::cut_records(bytes, at_end, [](binary::Cursor& in) { return in.bytes(in.small_varint()); });
    }
    std::string save() const override { return {}; }
    void restore(std::string_view /*saved*/) override {}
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

}  // namespace

Factories protobuf_reader(const Options& options, const Schema& schema) {
    const binary::WireTypePtr message = protobuf::stated_message(options).wire_type();
    return {[] { return std::make_unique<DelimitedFramer>(); },
            [message, schema] { return std::make_unique<DelimitedDecoder>(message, schema); }};
}

std::shared_ptr<const Writer> protobuf_writer(const Options& options, const row::Type& type) {
    return std::make_shared<DelimitedWriter>(protobuf::stated_message(options).wire_type(), type);
}

}  // namespace keyline::format
