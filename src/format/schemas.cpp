#include "format/schemas.hpp"

#include "format/avro/container.hpp"
#include "format/protobuf/source_files.hpp"

#include <fmt/core.h>

#include <array>

namespace keyline::format {
namespace {

bool is_plain_bytes(const avro::Schema& schema) { return schema.root().form == avro::Form::bytes; }

/// The count of the indexes, and then each. The first message of a file has the short form 0.
std::string selector_for(const std::vector<std::int64_t>& indexes) {
    if (indexes.size() == 1 && indexes.front() == 0) return {'\0'};
    Array<char> out;
    binary::write_zigzag(out, std::ssize(indexes));
    for (const std::int64_t index : indexes) binary::write_zigzag(out, index);
    return std::string(stored::view(out));
}

}  // namespace

std::string id_text(std::string_view id) {
    if (id.size() == 4) return std::to_string(binary::read_big_endian(id));
    return binary::uuid_text(id);
}

binary::WireTypePtr stated_type(const Options& options) {
    if (options.registry && options.schema_file.empty() && options.proto_file.empty()) return nullptr;
    if (options.type == "protobuf") return protobuf::stated_message(options).wire_type();
    if (options.schema_file.empty())
        throw Error("outside a container file, the format avro needs `schema_file` or `registry`");
    return avro::stated_schema(options);
}

ParsedSchema::ParsedSchema(const RegisteredSchema& schema) {
    if (schema.type == "PROTOBUF") {
        protobuf_ = protobuf::file_of(schema.texts);
        return;
    }
    if (schema.type != "AVRO") throw Error(fmt::format("it is of the type {}, not Avro or Protobuf", schema.type));
    std::vector<std::string> texts;
    texts.reserve(schema.texts.size());
    for (const SchemaText& text : schema.texts) texts.push_back(text.text);
    const auto parsed = std::make_shared<avro::Schema>(texts);
    is_plain_bytes_ = format::is_plain_bytes(*parsed);
    avro_ = parsed;
}

binary::WireTypePtr ParsedSchema::named(const std::string& message) const {
    return avro_ ? avro_ : binary::WireTypePtr(protobuf_, &protobuf_->named(message));
}

const binary::WireType& ParsedSchema::select(binary::Cursor& in) const {
    if (avro_) return *avro_;
    std::array<std::int64_t, most_nesting> indexes;
    indexes.front() = 0;
    const auto count = static_cast<std::size_t>(in.small_zigzag());
    if (count > indexes.size()) binary::damaged("it has no list of message indexes");
    for (std::size_t i = 0; i < count; ++i) indexes[i] = in.small_zigzag();
    const protobuf::Message* const message = protobuf_->at({indexes.data(), std::max<std::size_t>(count, 1)});
    if (message == nullptr) binary::damaged("its message indexes name no message of its schema");
    return *message;
}

OwnSchema::OwnSchema(const Options& options, const row::Type& type, const std::string& name,
                     const Registry::Found& latest) {
    if (options.type == "avro") {
        const std::string text = avro::schema_to_write(options, type, name);
        const auto parsed = std::make_shared<avro::Schema>(std::vector{text});
        texts = {"AVRO", {{name, text}}};
        wire_type = parsed;
        is_plain_bytes = format::is_plain_bytes(*parsed);
        return;
    }
    protobuf::Choice choice;
    if (options.proto_file.empty()) {
        const std::string& message = options.message.empty() ? name : options.message;
        const auto earlier = latest && latest->type == "PROTOBUF" ? protobuf::file_of(latest->texts) : nullptr;
        const std::string text = protobuf::file_for(type, message, earlier ? &earlier->named({}) : nullptr);
        choice.file = protobuf::file_of({{"the schema", text}});
        choice.message = &choice.file->named({});
    } else {
        choice = protobuf::stated_message(options);
    }
    texts = {"PROTOBUF", choice.file->texts()};
    wire_type = choice.wire_type();
    selector = selector_for(choice.message->indexes);
}

}  // namespace keyline::format
