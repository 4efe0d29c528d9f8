#include "format/protobuf/values.hpp"
#include "row/base64.hpp"

#include <fmt/core.h>
#include <google/protobuf/any.pb.h>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/duration.pb.h>
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/field_mask.pb.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/timestamp.pb.h>
#include <google/protobuf/wrappers.pb.h>

#include <algorithm>
#include <set>

namespace keyline::format::protobuf {
namespace {

namespace pb = google::protobuf;
using row::Kind;

/// Keeps the first complaint about a file.
class Complaints final : public pb::io::ErrorCollector, public pb::DescriptorPool::ErrorCollector {
public:
#if GOOGLE_PROTOBUF_VERSION < 4'022'000
    using Text = const std::string&;
    void AddError(int line, int column, Text message) override { at(line, column, message); }
    void AddError(Text, Text element, const pb::Message*, ErrorLocation, Text message) override {
        in(element, message);
    }
#else
    using Text = absl::string_view;
    void RecordError(int line, int column, Text message) override { at(line, column, message); }
    void RecordError(Text, Text element, const pb::Message*, ErrorLocation, Text message) override {
        in(element, message);
    }
#endif

    std::string first;

private:
    void at(int line, int column, Text message) {
        if (first.empty()) first = fmt::format(":{}:{}: {}", line + 1, column + 1, std::string(message));
    }
    void in(Text element, Text message) {
        if (first.empty()) first = fmt::format(": {}: {}", std::string(element), std::string(message));
    }
};

const pb::FileDescriptor* built_in(const std::string& name) {
    for (const pb::Descriptor* const message :
         {pb::Any::descriptor(), pb::Duration::descriptor(), pb::Empty::descriptor(), pb::FieldMask::descriptor(),
          pb::Struct::descriptor(), pb::Timestamp::descriptor(), pb::BoolValue::descriptor(),
          pb::FileOptions::descriptor()}) {
        if (message->file()->name() == name) return message->file();
    }
    return nullptr;
}

Known known_as(const pb::Descriptor& message) {
    const std::string_view name = message.full_name();
    if (name == "google.protobuf.Timestamp") return Known::timestamp;
    if (name == "google.type.Date") return Known::date;
    if (name == "confluent.type.Decimal") return Known::decimal;
    if (built_in(std::string(message.file()->name())) == nullptr) return Known::none;
    if (name == "google.protobuf.Struct" || name == "google.protobuf.ListValue") return Known::json_container;
    if (name == "google.protobuf.Value") return Known::json_value;
    return message.file()->name() == "google/protobuf/wrappers.proto" ? Known::wrapper : Known::none;
}

/// The parser would run out of stack.
void check_braces(const std::string& name, std::string_view text) {
    std::size_t depth = 0;
    for (const char c : text) {
        depth = c == '{' ? depth + 1 : c == '}' && depth > 0 ? depth - 1 : depth;
        if (depth > most_nesting) throw Error(fmt::format("{} is nested more than {} deep", name, most_nesting));
    }
}

bool is_descriptor(std::string_view text) { return text.find_first_of(" {;") == std::string_view::npos; }

pb::FileDescriptorProto parse(const std::string& name, std::string text) {
    pb::FileDescriptorProto file;
    Arena arena;
    if (std::string_view bytes; is_descriptor(text) && row::parse_base64(text, arena, bytes)) {
        if (!file.ParseFromString(std::string(bytes))) throw Error(name + " is neither a .proto file nor a descriptor");
        return file;
    }
    check_braces(name, text);
    // The parser would say on standard error that it assumes this.
    if (text.find("syntax") == std::string::npos && text.find("edition") == std::string::npos)
        text.insert(0, R"(syntax = "proto2"; )");
    Complaints complaints;
    pb::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
    pb::io::Tokenizer tokens(&stream, &complaints);
    pb::compiler::Parser parser;
    parser.RecordErrorsTo(&complaints);
    if (!parser.Parse(&tokens, &file) || !complaints.first.empty()) throw Error(name + complaints.first);
    return file;
}

Scalar default_of(const pb::FieldDescriptor& field) {
    using Is = pb::FieldDescriptor;
    switch (field.cpp_type()) {
        case Is::CPPTYPE_INT32: return Scalar::whole(Kind::integer, field.default_value_int32());
        case Is::CPPTYPE_INT64: return Scalar::whole(Kind::integer, field.default_value_int64());
        case Is::CPPTYPE_UINT32: return Scalar::whole(Kind::integer, field.default_value_uint32());
        case Is::CPPTYPE_UINT64: return Scalar::whole(Kind::decimal, field.default_value_uint64());
        case Is::CPPTYPE_DOUBLE: return Scalar::floating(field.default_value_double());
        case Is::CPPTYPE_FLOAT: return Scalar::floating(field.default_value_float());
        case Is::CPPTYPE_BOOL: return Scalar::whole(Kind::boolean, field.default_value_bool());
        case Is::CPPTYPE_ENUM: return Scalar::whole(Kind::integer, field.default_value_enum()->number());
        default: break;
    }
    return Scalar::of_text(field.type() == Is::TYPE_BYTES ? Kind::bytes : Kind::string, field.default_value_string());
}

std::uint32_t highest_number_of(const pb::Descriptor& message) {
    int highest = 0;
    for (int i = 0; i < message.field_count(); ++i) highest = std::max(highest, message.field(i)->number());
    for (int i = 0; i < message.reserved_range_count(); ++i) {
        const int last = message.reserved_range(i)->end - 1;
        if (last < pb::FieldDescriptor::kMaxNumber) highest = std::max(highest, last);
    }
    return highest;
}

}  // namespace

class File::Builder {
public:
    Builder(File& file, const Finder& find) : file_(file), find_(find) {}

    /// Null for a file that a registry takes for granted, and which is not built in here.
    const pb::FileDescriptor* load(const std::string& name) {
        if (const pb::FileDescriptor* const loaded = pool_.FindFileByName(name)) return loaded;
        pb::FileDescriptorProto proto;
        const pb::FileDescriptor* const standard = built_in(name);
        const std::optional<std::string> text = standard == nullptr ? find_(name) : std::nullopt;
        if (standard != nullptr) {
            standard->CopyTo(&proto);
        } else if (text) {
            proto = parse(name, *text);
        } else if (name.starts_with("google/") || name.starts_with("confluent/")) {
            pool_.AllowUnknownDependencies();
            return nullptr;
        } else {
            throw Error(fmt::format("the imported file {} cannot be found", name));
        }
        if (!open_.insert(name).second || open_.size() > most_nesting) throw Error(name + " imports itself");
        const std::vector<std::string> imports(proto.dependency().begin(), proto.dependency().end());
        for (const std::string& import : imports) load(import);
        open_.erase(name);

        proto.set_name(name);
        Complaints complaints;
        const pb::FileDescriptor* const built = pool_.BuildFileCollectingErrors(proto, &complaints);
        if (built == nullptr) throw Error(name + complaints.first);
        if (text) file_.texts_.push_back({name, *text, imports});
        return built;
    }

    /// `index` is its place among its siblings in the text, and `outer` is null unless it is nested.
    void add_own(const pb::Descriptor& descriptor, std::int64_t index, const Message* outer) {
        Message& message = place_for(descriptor);
        if (outer != nullptr) {
            message.indexes = outer->indexes;
            message.protoc_indexes = outer->protoc_indexes;
        }
        message.indexes.push_back(index);
        message.protoc_indexes.push_back(descriptor.index());
        file_.own_.push_back(&message);
        std::int64_t spelled = 0;
        for (int i = 0; i < descriptor.nested_type_count(); ++i) {
            const pb::Descriptor& nested = *descriptor.nested_type(i);
            if (!nested.options().map_entry() || spells_map_entries()) add_own(nested, spelled++, &message);
        }
    }

    /// Of every message so far, and of those that their fields lead to.
    void add_fields() {
        while (!unfilled_.empty()) {
            const pb::Descriptor& descriptor = *unfilled_.back();
            unfilled_.pop_back();
            Message& message = place_for(descriptor);
            for (int i = 0; i < descriptor.field_count(); ++i) message.fields.push_back(copy(*descriptor.field(i)));
        }
    }

private:
    /// A registry writes them out as messages where it has made the text from a descriptor.
    bool spells_map_entries() const {
        const std::string& text = file_.texts_.back().text;
        return is_descriptor(text) || text.find("map_entry") != std::string::npos;
    }

    Message& place_for(const pb::Descriptor& descriptor) {
        Message*& message = messages_[&descriptor];
        if (message != nullptr) return *message;
        message = &file_.messages_.emplace_back();
        message->name = descriptor.full_name();
        message->known = known_as(descriptor);
        message->highest_number = highest_number_of(descriptor);
        unfilled_.push_back(&descriptor);
        return *message;
    }

    Field copy(const pb::FieldDescriptor& from) {
        Field field{.name = std::string(from.name()),
                    .type_name = std::string(from.type_name()),
                    .number = static_cast<std::uint32_t>(from.number()),
                    .form = static_cast<Form>(from.type()),
                    .is_repeated = from.is_repeated(),
                    .is_packed = from.is_packed(),
                    .is_map = from.is_map(),
                    .is_required = from.is_required(),
                    .has_presence = true,
                    .oneof = from.real_containing_oneof() == nullptr ? -1 : from.containing_oneof()->index()};
        if (const pb::EnumDescriptor* const symbols = from.enum_type()) {
            field.type_name = symbols->full_name();
            for (int i = 0; i < symbols->value_count(); ++i)
                field.symbols.emplace_back(symbols->value(i)->number(), symbols->value(i)->name());
        }
        const bool is_in_map = from.containing_type()->options().map_entry();
        if (const pb::Descriptor* const message = from.message_type()) {
            field.type_name = message->full_name();
            const bool is_defined = pool_.FindMessageTypeByName(field.type_name) != nullptr;
            if (is_defined || known_as(*message) != Known::none) field.message = &place_for(*message);
            if (field.message == nullptr) field.form = Form::bytes;
        } else if (!field.is_repeated && field.oneof < 0 &&
                   (is_in_map || !from.has_presence() || from.has_default_value())) {
            Array<char> fallback;
            write_field(field, default_of(from), field.name, fallback);
            field.fallback = stored::view(fallback);
        }
        field.has_presence = from.has_presence() || is_in_map || field.is_repeated;
        return field;
    }

    File& file_;
    const Finder& find_;
    pb::DescriptorPool pool_;
    std::set<std::string> open_;
    std::map<const pb::Descriptor*, Message*> messages_;
    std::vector<const pb::Descriptor*> unfilled_;
};

File::File(const std::string& name, const Finder& find) {
    Builder builder(*this, find);
    const pb::FileDescriptor* const file = builder.load(name);
    if (file == nullptr || texts_.empty() || file->message_type_count() == 0) throw Error(name + " defines no message");
    for (int i = 0; i < file->message_type_count(); ++i) builder.add_own(*file->message_type(i), i, nullptr);
    builder.add_fields();
}

const Message& File::named(const std::string& name) const {
    if (name.empty()) return *own_.front();
    std::vector<const Message*> matches;
    std::string names;
    for (const Message* const message : own_) {
        if (message->name == name) return *message;
        if (('.' + message->name).ends_with(name.starts_with('.') ? name : '.' + name)) matches.push_back(message);
        names += (names.empty() ? "" : ", ") + message->name;
    }
    if (matches.size() == 1) return *matches.front();
    throw Error(fmt::format("{} `{}`; there are: {}",
                            matches.empty() ? "there is no message" : "several messages are called", name, names));
}

const Message* File::at(std::span<const std::int64_t> indexes) const {
    for (const auto counted : {&Message::indexes, &Message::protoc_indexes}) {
        for (const Message* const message : own_) {
            if (std::ranges::equal(message->*counted, indexes)) return message;
        }
    }
    return nullptr;
}

}  // namespace keyline::format::protobuf
