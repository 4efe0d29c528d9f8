#include "format/protobuf/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace keyline::format::protobuf {
namespace {

using row::Int128;
using row::Kind;

Scalar integer(Int128 number) { return Scalar::whole(Kind::integer, number); }

Scalar read_known(const Message& message, std::string_view bytes) {
    std::array<Item, 4> items{};
    for (Cursor in(bytes); in.left() != 0;) {
        const Item item = read_item(in);
        if (item.number < items.size()) items[item.number] = item;
    }
    const auto number = [&](std::size_t field) { return static_cast<std::int64_t>(items[field].bits); };
    if (message.known == Known::decimal) return binary::decimal_of(items[1].bytes, number(3));
    if (message.known == Known::wrapper) {
        if (items[1].number != 0) check_wire(message.fields.front(), items[1]);
        return read_scalar(message.fields.front(), items[1]);
    }
    if (message.known == Known::timestamp) {
        if (items[2].bits >= 1'000'000'000) binary::damaged("a Timestamp's nanoseconds are not within a second");
        return Scalar::whole(Kind::timestamp, binary::timestamp_of(number(1), 0).number + number(2) / 1000);
    }
    const row::Date date{number(1), static_cast<int>(number(2)), static_cast<int>(number(3))};
    const bool is_whole = items[1].bits - 1 < 9999 && items[2].bits - 1 < 12 && items[3].bits - 1 < 31;
    if (!is_whole || date.day > row::days_in_month(date.year, date.month)) {
        throw Fault(fmt::format("the Date {}-{}-{} is no day of the calendar", number(1), number(2), number(3)));
    }
    return Scalar::whole(Kind::date, row::days_of(date));
}

void write_number(std::uint32_t field, std::int64_t number, Array<char>& out) {
    if (number == 0) return;
    write_tag(out, field, Wire::varint);
    stored::write_count(out, number);
}

void write_known(const Message& message, const Scalar& value, std::string_view path, Array<char>& out) {
    const auto small = static_cast<std::int64_t>(value.number);
    out.push_back(0);
    const std::size_t begin = out.size();
    if (message.known == Known::wrapper) {
        write_field(message.fields.front(), value, path, out);
    } else if (message.known == Known::timestamp) {
        write_number(1, row::floor_div(small, row::micros_per_second), out);
        write_number(2, row::floor_mod(small, row::micros_per_second) * 1000, out);
    } else if (message.known == Known::date) {
        const row::Date date = row::date_of(small);
        write_number(1, date.year, out);
        write_number(2, date.month, out);
        write_number(3, date.day, out);
    } else {
        write_tag(out, 1, Wire::sized);
        stored::write_count(out, binary::twos_complement_size(value.number));
        binary::write_twos_complement(out, value.number, binary::twos_complement_size(value.number));
        write_number(3, value.scale, out);
    }
    binary::write_length_before(out, begin);
}

template <class T>
bool holds(Int128 number) {
    return number == static_cast<T>(number);
}

bool write_plain(Form form, const Scalar& value, Array<char>& out) {
    const auto small = static_cast<std::int64_t>(value.number);
    switch (form) {
        case Form::float64: stored::write_fixed(out, value.real); return true;
        case Form::float32:
            stored::write_fixed(out, static_cast<float>(value.real));
            return std::isinf(static_cast<float>(value.real)) == std::isinf(value.real);
        case Form::string:
        case Form::bytes: stored::write_text(out, value.text); return true;
        case Form::fixed32:
        case Form::sfixed32: stored::write_fixed(out, static_cast<std::uint32_t>(small)); break;
        case Form::fixed64:
        case Form::sfixed64: stored::write_fixed(out, small); break;
        case Form::sint32:
        case Form::sint64: binary::write_zigzag(out, small); break;
        default: stored::write_count(out, small);
    }
    if (form == Form::uint64 || form == Form::fixed64) return holds<std::uint64_t>(value.number);
    if (form == Form::uint32 || form == Form::fixed32) return holds<std::uint32_t>(value.number);
    return form == Form::int64 || form == Form::sint64 || form == Form::sfixed64 || holds<std::int32_t>(value.number);
}

}  // namespace

Wire wire_of(Form form) {
    switch (form) {
        case Form::float64:
        case Form::fixed64:
        case Form::sfixed64: return Wire::fixed64;
        case Form::float32:
        case Form::fixed32:
        case Form::sfixed32: return Wire::fixed32;
        case Form::string:
        case Form::bytes:
        case Form::message: return Wire::sized;
        case Form::group: return Wire::group;
        default: return Wire::varint;
    }
}

void read_rare_value(Cursor& in, Item& item, std::size_t depth) {
    if (item.wire == Wire::fixed64 || item.wire == Wire::fixed32) {
        item.bits = item.wire == Wire::fixed64 ? in.fixed<std::uint64_t>() : in.fixed<std::uint32_t>();
        return;
    }
    if (item.wire != Wire::group) binary::damaged("a field has an impossible wire type");
    binary::check_nesting(depth);
    const std::uint64_t end_tag = std::uint64_t{item.number} << 3 | static_cast<unsigned>(Wire::group_end);
    const char* const begin = in.position();
    while (Cursor(in).varint() != end_tag) read_item(in, depth + 1);
    item.bytes = {begin, in.position()};
    in.varint();
}

void check_wire(const Field& field, const Item& item) {
    if (item.wire == wire_of(field.form)) return;
    binary::damaged(fmt::format("field {} ({}) holds no {}", field.number, field.name, field.type_name));
}

Scalar read_scalar(const Field& field, const Item& item) {
    const auto low = static_cast<std::uint32_t>(item.bits);
    switch (field.form) {
        case Form::float64: return Scalar::floating(std::bit_cast<double>(item.bits));
        case Form::float32: return Scalar::floating(std::bit_cast<float>(low));
        case Form::int64:
        case Form::sfixed64: return integer(static_cast<std::int64_t>(item.bits));
        case Form::uint64:
        case Form::fixed64: return Scalar::whole(Kind::decimal, item.bits);
        case Form::int32:
        case Form::sfixed32: return integer(static_cast<std::int32_t>(low));
        case Form::uint32:
        case Form::fixed32: return integer(low);
        case Form::sint32: return integer(stored::unzigzag(low));
        case Form::sint64: return integer(stored::unzigzag(item.bits));
        case Form::boolean: return Scalar::whole(Kind::boolean, item.bits != 0);
        case Form::string: return Scalar::of_text(Kind::string, item.bytes);
        case Form::bytes: return Scalar::of_text(Kind::bytes, item.bytes);
        case Form::group:
        case Form::message: return read_known(*field.message, item.bytes);
        case Form::enumeration: break;
    }
    for (const auto& [number, symbol] : field.symbols) {
        if (number == static_cast<std::int32_t>(low)) return Scalar::of_text(Kind::string, symbol);
    }
    return integer(static_cast<std::int32_t>(low));
}

void write_scalar(const Field& field, Scalar value, std::string_view path, Array<char>& out) {
    const Scalar given = value;
    for (const auto& [number, symbol] : field.symbols) {
        if (value.kind == Kind::string && value.text == symbol) value = integer(number);
    }
    Array<char> room;
    const Kind kind = field.form == Form::enumeration ? Kind::integer : kind_of(field);
    const int scale = field.message != nullptr && field.message->known == Known::decimal ? binary::scale_of(value) : 0;
    const bool converts = binary::convert(value, kind, scale, room);
    if (converts && field.message != nullptr) return write_known(*field.message, value, path, out);
    if (!converts || !write_plain(field.form, value, out)) binary::cannot_write(path, given, field.type_name);
}

void write_field(const Field& field, const Scalar& value, std::string_view path, Array<char>& out) {
    const std::size_t begin = out.size();
    write_tag(out, field.number, wire_of(field.form));
    const std::size_t after_tag = out.size();
    write_scalar(field, value, path, out);
    const auto is_zero = [](char byte) { return byte == 0; };
    if (!field.has_presence && std::all_of(out.begin() + after_tag, out.end(), is_zero)) out.resize(begin);
}

void Oneofs::add(const Field& field, std::string_view path) {
    if (field.oneof < 0) return;
    const auto rival = std::ranges::find(written_, field.oneof, &Field::oneof);
    if (rival == written_.end()) return written_.push_back(&field);
    throw Fault(fmt::format(R"({} has both "{}" and "{}", of which a oneof holds one)", binary::subject_of(path),
                            (*rival)->name, field.name));
}

}  // namespace keyline::format::protobuf
