#pragma once

#include "format/protobuf/schema.hpp"

/// Fields read and written by their schema alone, without a plan. All of these throw `Fault`.
namespace keyline::format::protobuf {

enum class Wire : std::uint8_t { varint, fixed64, sized, group, group_end, fixed32 };

/// One value as it lies in a message.
struct Item {
    std::uint32_t number = 0;
    Wire wire = Wire::varint;
    std::uint64_t bits = 0;
    std::string_view bytes;  // Of one that is sized, or a group.
};

Wire wire_of(Form form);

/// Reads the value of an item whose wire is neither `varint` nor `sized`.
void read_rare_value(Cursor& in, Item& item, std::size_t depth);

[[gnu::always_inline]] inline Item read_item(Cursor& in, std::size_t depth = 0) {
    const std::uint64_t tag = in.small_varint();
    if (tag < 8 || tag >> 32 != 0) binary::damaged("a field has an impossible number");
    Item item{static_cast<std::uint32_t>(tag >> 3), static_cast<Wire>(tag & 7)};
    if (item.wire == Wire::varint) {
        item.bits = in.varint();
    } else if (item.wire == Wire::sized) {
        item.bytes = in.bytes(in.small_varint());
    } else {
        read_rare_value(in, item, depth);
    }
    return item;
}

/// Throws unless the item could be a value of the field.
void check_wire(const Field& field, const Item& item);

/// Calls `visit` with each value of a repeated field that an item holds: itself, or all that are packed in it.
template <class Visit>
void each_value(const Field& field, const Item& item, Visit visit) {
    const Wire wire = wire_of(field.form);
    if (item.wire != Wire::sized || wire == Wire::sized || wire == Wire::group) {
        check_wire(field, item);
        return visit(item);
    }
    for (Cursor in(item.bytes); in.left() != 0;) {
        Item value{item.number, wire};
        wire == Wire::varint ? void(value.bits = in.varint()) : read_rare_value(in, value, 0);
        visit(value);
    }
}

/// Its text lies in the item or the schema. An enum is its symbol, or its number if the schema has none for that.
Scalar read_scalar(const Field& field, const Item& item);

/// Appends as JSON what the bytes of a whole message hold for one of its fields. A map is an object.
void write_field_json(const Message& message, const Field& field, std::string_view bytes, Array<char>& out,
                      std::size_t depth);
void write_message_json(const Message& message, std::string_view bytes, Array<char>& out, std::size_t depth);

inline void write_tag(Array<char>& out, std::uint32_t number, Wire wire) {
    stored::write_count(out, std::uint64_t{number} << 3 | static_cast<unsigned>(wire));
}

/// Appends a value with no tag, converted to what the field holds. `path` is for messages.
void write_scalar(const Field& field, Scalar value, std::string_view path, Array<char>& out);
/// With its tag, unless it is a zero that need not be written.
void write_field(const Field& field, const Scalar& value, std::string_view path, Array<char>& out);

/// Appends the field's tag, and then with its length or as a group all that `write` appends.
template <class Write>
void write_nested(const Field& field, Array<char>& out, Write write) {
    const bool is_group = field.form == Form::group;
    write_tag(out, field.number, is_group ? Wire::group : Wire::sized);
    if (!is_group) out.push_back(0);
    const std::size_t begin = out.size();
    write();
    is_group ? write_tag(out, field.number, Wire::group_end) : binary::write_length_before(out, begin);
}

void write_field_from_json(const Field& field, const Json& json, std::string_view path, Array<char>& out,
                           std::size_t depth);
void write_message_from_json(const Message& message, const Json& json, std::string_view path, Array<char>& out,
                             std::size_t depth);

/// Notes the fields of one message as they are written, and throws at the second of a `oneof`.
class Oneofs {
public:
    void add(const Field& field, std::string_view path);

private:
    std::vector<const Field*> written_;
};

}  // namespace keyline::format::protobuf
