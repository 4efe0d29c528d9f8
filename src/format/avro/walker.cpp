#include "format/avro/values.hpp"

#include <fmt/core.h>

namespace keyline::format::avro {
namespace {

using row::Kind;

/// Elements that take no bytes are not bounded by a record's size.
constexpr std::size_t most_empty_elements = 1 << 10;

}  // namespace

std::size_t Walker::read_count(const Node& element, Cursor& in) {
    auto count = static_cast<std::uint64_t>(in.small_zigzag());
    if (static_cast<std::int64_t>(count) < 0) {
        count = -count;
        in.zigzag();  // The block's size in bytes.
    }
    if (!element.takes_no_bytes) {
        if (count > in.left()) in.bytes(count);
        return count;
    }
    if (count > most_empty_elements - empty_elements_) {
        throw Fault(fmt::format("the record has over {} empty elements, which is the limit", most_empty_elements));
    }
    empty_elements_ += count;
    return count;
}

Scalar Walker::read_plain(const Node& node, Cursor& in) {
    switch (node.form) {
        case Form::boolean: {
            const auto byte = in.fixed<std::uint8_t>();
            if (byte > 1) binary::damaged("a boolean is neither 0 nor 1");
            return Scalar::whole(Kind::boolean, byte);
        }
        case Form::int32: {
            const std::int64_t number = in.zigzag();
            if (!std::in_range<std::int32_t>(number)) binary::damaged("an int has more than 32 bits");
            return Scalar::whole(Kind::integer, number);
        }
        case Form::int64: return Scalar::whole(Kind::integer, in.zigzag());
        case Form::float32: return Scalar::floating(in.fixed<float>());
        case Form::float64: return Scalar::floating(in.fixed<double>());
        case Form::bytes: return Scalar::of_text(Kind::bytes, read_bytes(in));
        case Form::string: return Scalar::of_text(Kind::string, read_bytes(in));
        case Form::fixed: return Scalar::of_text(Kind::bytes, in.bytes(node.size));
        case Form::enumeration: return Scalar::of_text(Kind::string, node.symbols[read_index(in, node.symbols.size())]);
        default: return {};
    }
}

Scalar Walker::read_scalar(const Node& node, Cursor& in) {
    const Scalar plain = read_plain(node, in);
    const auto count = static_cast<std::int64_t>(plain.number);
    switch (node.logical) {
        case Logical::none: return plain;
        case Logical::decimal: return binary::decimal_of(plain.text, node.scale);
        case Logical::scaled_decimal: {
            if (Cursor parts(plain.text); node.form == Form::bytes) {
                const std::string_view unscaled = read_bytes(parts);
                return binary::decimal_of(unscaled, parts.zigzag());
            }
            const std::int64_t scale = in.zigzag();
            return binary::decimal_of(read_bytes(in), scale);
        }
        case Logical::date: return Scalar::whole(Kind::date, count);
        case Logical::timestamp: return binary::timestamp_of(count, node.scale);
        case Logical::local_timestamp: {
            const auto local = static_cast<std::int64_t>(binary::timestamp_of(count, node.scale).number);
            return Scalar::whole(Kind::timestamp, zone_.to_instant(local));
        }
        case Logical::json: return Scalar::of_text(Kind::json, plain.text);
        case Logical::uuid: break;
    }
    uuid_ = binary::uuid_text(plain.text);
    return Scalar::of_text(Kind::string, uuid_);
}

void Walker::skip(const Node& node, Cursor& in, std::size_t depth) {
    switch (node.form) {
        case Form::int32:
        case Form::int64: in.varint(); return;
        case Form::bytes:
        case Form::string: read_bytes(in); return;
        case Form::choice: return skip(*node.branches[read_index(in, node.branches.size())], in, depth);
        case Form::record:
            binary::check_nesting(depth);
            if (node.takes_no_bytes) return;
            for (const Field& field : node.fields) skip(*field.type, in, depth + 1);
            return;
        case Form::array:
        case Form::map:
            binary::check_nesting(depth);
            while (const std::size_t count = read_count(*node.element, in)) {
                // The entries of a map are no level of their own.
                for (std::size_t i = 0; i < count; ++i) skip(*node.element, in, depth + (node.form == Form::array));
            }
            return;
        default: read_plain(node, in);
    }
}

void Walker::write_json(const Node& node, Cursor& in, Array<char>& out, std::size_t depth) {
    if (node.is_scalar()) return binary::write_json(read_scalar(node, in), out);
    if (node.form == Form::choice) {
        return write_json(*node.branches[read_index(in, node.branches.size())], in, out, depth);
    }
    binary::check_nesting(depth);
    out.push_back(node.form == Form::array ? '[' : '{');
    const std::size_t begin = out.size();
    const auto write_item = [&](const Node& item, std::string_view name) {
        if (out.size() != begin) out.push_back(',');
        if (node.form != Form::array) {
            binary::write_json(Scalar::of_text(Kind::string, name), out);
            out.push_back(':');
        }
        write_json(item, in, out, depth + 1);
    };
    for (const Field& field : node.fields) write_item(*field.type, field.name);
    while (const std::size_t count = node.form == Form::record ? 0 : read_count(*node.element, in)) {
        for (std::size_t i = 0; i < count; ++i) {
            node.form == Form::map ? write_item(node.value(), read_bytes(in)) : write_item(*node.element, {});
        }
    }
    out.push_back(node.form == Form::array ? ']' : '}');
}

void Schema::write_json(Cursor& in, Array<char>& out) const { Walker().write_json(*root_, in, out); }

}  // namespace keyline::format::avro
