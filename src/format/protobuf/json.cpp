#include "format/protobuf/values.hpp"
#include "row/base64.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::format::protobuf {
namespace {

using namespace std::string_view_literals;
using row::Kind;

/// The values that a message has for a field. Another field of its `oneof` cancels those before.
std::vector<Item> values_of(const Message& message, const Field& field, std::string_view bytes) {
    std::vector<Item> values;
    for (Cursor in(bytes); in.left() != 0;) {
        const Item item = read_item(in);
        if (item.number == field.number) {
            if (!field.is_repeated) check_wire(field, item);
            each_value(field, item, [&](const Item& value) { values.push_back(value); });
        } else if (field.oneof >= 0) {
            const Field* const other = message.field_numbered(item.number);
            if (other != nullptr && other->oneof == field.oneof) values.clear();
        }
    }
    return values.empty() && !field.fallback.empty() ? values_of(message, field, field.fallback) : values;
}

void write_value_json(const Field& field, const Item& item, Array<char>& out, std::size_t depth) {
    if (field.is_scalar()) return binary::write_json(read_scalar(field, item), out);
    write_message_json(*field.message, item.bytes, out, depth);
}

/// Of entries with one key, the last counts.
void write_map_json(const Message& entry, const std::vector<Item>& entries, Array<char>& out, std::size_t depth) {
    std::map<std::string, std::string_view> by_key;
    for (const Item& item : entries) {
        Array<char> key;
        binary::write_plain(read_scalar(entry.fields[0], values_of(entry, entry.fields[0], item.bytes).back()), key);
        by_key[std::string(stored::view(key))] = item.bytes;
    }
    out.push_back('{');
    for (const auto& [key, bytes] : by_key) {
        if (out.back() != '{') out.push_back(',');
        binary::write_json(Scalar::of_text(Kind::string, key), out);
        out.push_back(':');
        write_field_json(entry, entry.fields[1], bytes, out, depth + 1);
    }
    out.push_back('}');
}

[[noreturn]] void cannot_write(std::string_view path, const Json& json, std::string_view type) {
    binary::cannot_write(path, Scalar::of_text(Kind::string, json.outline()), type);
}

void write_value_from_json(const Field& field, const Json& json, std::string_view path, Array<char>& out,
                           std::size_t depth) {
    if (!field.is_scalar()) {
        return write_nested(field, out, [&] { write_message_from_json(*field.message, json, path, out, depth); });
    }
    Arena arena;
    Scalar value = binary::scalar_of(json);
    const bool is_plain = json.form != Json::Form::null && json.form < Json::Form::array;
    if (!is_plain || (kind_of(field) == Kind::bytes && !row::parse_base64(json.text, arena, value.text)))
        cannot_write(path, json, field.type_name);
    write_field(field, value, path, out);
}

/// The field of `google.protobuf.Value` for JSON of this form.
const Field& field_for(const Message& value, Json::Form form) {
    constexpr std::uint32_t numbers[] = {1, 4, 2, 3, 6, 5};
    return *value.field_numbered(numbers[static_cast<std::size_t>(form)]);
}

}  // namespace

void write_field_json(const Message& message, const Field& field, std::string_view bytes, Array<char>& out,
                      std::size_t depth) {
    const std::vector<Item> values = values_of(message, field, bytes);
    if (field.is_map) return write_map_json(*field.message, values, out, depth);
    if (field.is_repeated) {
        out.push_back('[');
        for (const Item& value : values) {
            if (&value != values.data()) out.push_back(',');
            write_value_json(field, value, out, depth + 1);
        }
        return out.push_back(']');
    }
    if (values.empty()) return out.append("null"sv);
    if (values.size() == 1 || field.message == nullptr) return write_value_json(field, values.back(), out, depth);
    std::string merged;  // A message that comes in parts is all of them, one after another.
    for (const Item& part : values) merged += part.bytes;
    write_value_json(field, {.bytes = merged}, out, depth);
}

void write_message_json(const Message& message, std::string_view bytes, Array<char>& out, std::size_t depth) {
    binary::check_nesting(depth);
    if (message.known == Known::json_container) return write_field_json(message, message.fields[0], bytes, out, depth);
    if (message.known == Known::json_value) {
        const auto chosen = std::ranges::find_if(message.fields, [&](const Field& field) {
            return field.form != Form::enumeration && !values_of(message, field, bytes).empty();
        });
        return chosen == message.fields.end() ? out.append("null"sv)
                                              : write_field_json(message, *chosen, bytes, out, depth);
    }
    out.push_back('{');
    for (const Field& field : message.fields) {
        if (&field != message.fields.data()) out.push_back(',');
        binary::write_json(Scalar::of_text(Kind::string, field.name), out);
        out.push_back(':');
        write_field_json(message, field, bytes, out, depth + 1);
    }
    out.push_back('}');
}

void Message::write_json(Cursor& in, Array<char>& out) const { write_message_json(*this, in.bytes(in.left()), out, 0); }

void write_field_from_json(const Field& field, const Json& json, std::string_view path, Array<char>& out,
                           std::size_t depth) {
    const bool holds_null = !field.is_repeated && field.message != nullptr && field.message->known == Known::json_value;
    if (json.form == Json::Form::null && !holds_null && !field.is_required) return;
    if (!field.is_repeated) return write_value_from_json(field, json, path, out, depth);
    if (json.form != (field.is_map ? Json::Form::object : Json::Form::array))
        cannot_write(path, json, field.is_map ? "a map" : "a repeated field");
    for (const Json& item : json.items) {
        if (!field.is_map) {
            write_value_from_json(field, item, path, out, depth + 1);
            continue;
        }
        write_nested(field, out, [&] {
            write_field(field.message->fields[0], Scalar::of_text(Kind::string, item.name), path, out);
            write_value_from_json(field.message->fields[1], item, path, out, depth + 1);
        });
    }
}

void write_message_from_json(const Message& message, const Json& json, std::string_view path, Array<char>& out,
                             std::size_t depth) {
    binary::check_nesting(depth);
    if (message.known == Known::json_container) return write_field_from_json(message.fields[0], json, path, out, depth);
    if (message.known == Known::json_value) {
        const Json zero{Json::Form::number, "0"};
        return write_value_from_json(field_for(message, json.form), json.form == Json::Form::null ? zero : json, path,
                                     out, depth);
    }
    if (json.form != Json::Form::object) cannot_write(path, json, message.name);
    for (const Json& member : json.items) {
        if (message.field_named(member.name) != nullptr) continue;
        throw Fault(
            fmt::format("{} holds \"{}\", which {} lacks", binary::subject_of(path), member.name, message.name));
    }
    Oneofs oneofs;
    for (const Field& field : message.fields) {
        const Json* const member = json.find(field.name);
        const std::string inner = binary::path_to(path, field.name);
        if (member == nullptr && field.is_required) cannot_write(inner, {}, field.type_name);
        if (member == nullptr) continue;
        if (member->form != Json::Form::null) oneofs.add(field, path);
        write_field_from_json(field, *member, inner, out, depth + 1);
    }
}

}  // namespace keyline::format::protobuf
