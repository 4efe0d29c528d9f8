#include "format/protobuf/schema.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::format::protobuf {
namespace {

using row::Kind;
using row::Type;

constexpr int uint64_digits = 20;

class TypeFinder {
public:
    Type type_of(const Message& message) {
        if (message.known > Known::none || std::ranges::count(open_, &message) != 0) return Type(Kind::json);
        open_.push_back(&message);
        std::vector<row::Field> fields;
        fields.reserve(message.fields.size());
        for (const Field& field : message.fields) fields.push_back({field.name, type_of(field)});
        open_.pop_back();
        return Type::record(std::move(fields));
    }

    Type type_of(const Field& field) {
        binary::count_place(places_, open_.size());
        if (field.is_map) return Type(Kind::json);
        return field.is_repeated ? Type::list(value_type(field)) : value_type(field);
    }

private:
    Type value_type(const Field& field) {
        if (!field.is_scalar()) return type_of(*field.message);
        // No decimal type holds every scale.
        if (field.message != nullptr && field.message->known == Known::decimal) return Type(Kind::string);
        return kind_of(field) == Kind::decimal ? Type::decimal(uint64_digits, 0) : Type(kind_of(field));
    }

    std::vector<const Message*> open_;
    std::size_t places_ = 0;
};

std::string_view scalar_name(const Type& type, const std::string& path) {
    switch (type.kind()) {
        case Kind::boolean: return "bool";
        case Kind::integer: return "int64";
        case Kind::floating: return "double";
        case Kind::bytes: return "bytes";
        case Kind::timestamp: return "google.protobuf.Timestamp";
        case Kind::list:
        case Kind::interval:
            throw Error(fmt::format("Protobuf has no type for {}, which is {}; convert it", binary::subject_of(path),
                                    type.kind() == Kind::list ? "a list of lists" : "an interval"));
        default: return "string";
    }
}

std::string message_for(const Type& record, const std::string& name, const Message* earlier, const std::string& path,
                        std::size_t depth) {
    const std::string indent(2 * depth, ' ');
    std::string text = fmt::format("{}message {} {{\n", indent, name);
    std::uint32_t highest = earlier == nullptr ? 0 : earlier->highest_number;
    bool is_highest_used = highest == 0;
    for (const row::Field& field : record.fields()) {
        const std::string inner = binary::path_to(path, field.name);
        if (!binary::is_identifier(field.name)) {
            throw Error(
                fmt::format("Protobuf allows no field named \"{}\"; rename it, using letters, digits and `_`", inner));
        }
        const bool is_list = field.type.kind() == Kind::list;
        const Type& value = is_list ? field.type.element() : field.type;
        const std::string type =
            value.kind() == Kind::record ? field.name + "_Type" : std::string(scalar_name(value, inner));
        const Field* const same = earlier == nullptr ? nullptr : earlier->field_named(field.name);
        const std::uint32_t number = same == nullptr ? ++highest : same->number;
        is_highest_used |= number == highest;
        if (value.kind() == Kind::record)
            text += message_for(value, type, same == nullptr ? nullptr : same->message, inner, depth + 1);
        text +=
            fmt::format("{}  {} {} {} = {};\n", indent, is_list ? "repeated" : "optional", type, field.name, number);
    }
    if (!is_highest_used) text += fmt::format("{}  reserved {};\n", indent, highest);
    return text + indent + "}\n";
}

}  // namespace

Kind kind_of(const Field& scalar) {
    switch (scalar.form) {
        case Form::float64:
        case Form::float32: return Kind::floating;
        case Form::uint64:
        case Form::fixed64: return Kind::decimal;
        case Form::boolean: return Kind::boolean;
        case Form::string:
        case Form::enumeration: return Kind::string;
        case Form::bytes: return Kind::bytes;
        case Form::group:
        case Form::message: break;
        default: return Kind::integer;
    }
    switch (scalar.message->known) {
        case Known::timestamp: return Kind::timestamp;
        case Known::date: return Kind::date;
        case Known::wrapper: return kind_of(scalar.message->fields.front());
        default: return Kind::decimal;
    }
}

const Field* Message::field_named(std::string_view field) const {
    const auto found = std::ranges::find(fields, field, &Field::name);
    return found == fields.end() ? nullptr : &*found;
}

const Field* Message::field_numbered(std::uint32_t number) const {
    const auto found = std::ranges::find(fields, number, &Field::number);
    return found == fields.end() ? nullptr : &*found;
}

Type type_of(const Field& field) { return TypeFinder().type_of(field); }

Type Message::type() const { return TypeFinder().type_of(*this); }

std::string file_for(const Type& type, const std::string& name, const Message* earlier) {
    const std::string message = message_for(binary::as_record(type), name, earlier, "", 0);
    const bool has_times = message.find("google.protobuf.Timestamp") != std::string::npos;
    return fmt::format("syntax = \"proto3\";\n\n{}{}",
                       has_times ? "import \"google/protobuf/timestamp.proto\";\n\n" : "", message);
}

}  // namespace keyline::format::protobuf
