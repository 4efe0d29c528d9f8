#include "format/avro/values.hpp"

#include "row/base64.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace keyline::format::avro {
namespace {

using row::Kind;

void write_unscaled(row::Int128 number, Array<char>& out) {
    const std::size_t size = binary::twos_complement_size(number);
    binary::write_zigzag(out, static_cast<std::int64_t>(size));
    binary::write_twos_complement(out, number, size);
}

/// From what a node means to what it holds. New bytes lie in `room`.
bool to_plain(const Node& node, Scalar& value, Array<char>& room) {
    switch (node.logical) {
        case Logical::decimal: {
            const row::Int128 limit = row::power_of_ten(std::min(node.precision, row::most_decimal_digits));
            const std::size_t size = binary::twos_complement_size(value.number);
            binary::write_twos_complement(room, value.number, std::max(size, node.size));
            value.text = stored::view(room);
            return value.number < limit && value.number > -limit;
        }
        case Logical::scaled_decimal:
            if (node.form == Form::record) binary::write_zigzag(room, value.scale);
            write_unscaled(value.number, room);
            if (node.form == Form::bytes) binary::write_zigzag(room, value.scale);
            value.text = stored::view(room);
            return true;
        case Logical::timestamp:
        case Logical::local_timestamp:
            if (node.scale == 3 && value.number % 1000 != 0) return false;
            value.number = node.scale == 6 ? value.number : node.scale == 3 ? value.number / 1000 : value.number * 1000;
            return true;
        case Logical::uuid: {
            std::string digits(value.text);
            std::erase(digits, '-');
            if (digits.size() != 32 || !std::ranges::all_of(digits, absl::ascii_isxdigit)) return false;
            for (const char* pair = digits.data(); pair != digits.data() + digits.size(); pair += 2) {
                std::uint8_t byte = 0;
                std::from_chars(pair, pair + 2, byte, 16);
                room.push_back(static_cast<char>(byte));
            }
            value.text = stored::view(room);
            return true;
        }
        default: return true;
    }
}

bool write_plain(const Node& node, const Scalar& value, Array<char>& out) {
    const auto small = static_cast<std::int64_t>(value.number);
    switch (node.form) {
        case Form::boolean: out.push_back(static_cast<char>(small)); return true;
        case Form::int32:
        case Form::int64:
            binary::write_zigzag(out, small);
            return small == value.number && (node.form == Form::int64 || std::in_range<std::int32_t>(small));
        case Form::float32:
            stored::write_fixed(out, static_cast<float>(value.real));
            return std::isinf(static_cast<float>(value.real)) == std::isinf(value.real);
        case Form::float64: stored::write_fixed(out, value.real); return true;
        case Form::bytes:
        case Form::string: write_bytes(out, value.text); return true;
        case Form::fixed: out.append(value.text); return value.text.size() == node.size;
        case Form::enumeration: {
            const auto symbol = std::ranges::find(node.symbols, value.text);
            binary::write_zigzag(out, symbol - node.symbols.begin());
            return symbol != node.symbols.end();
        }
        case Form::record: out.append(value.text); return true;
        default: return false;
    }
}

bool has_form_of(const Json& json, const Node& node) {
    if (!node.is_scalar()) return json.form == (node.form == Form::array ? Json::Form::array : Json::Form::object);
    switch (kind_of(node)) {
        case Kind::null: return json.form == Json::Form::null;
        case Kind::boolean: return json.form == Json::Form::boolean;
        case Kind::integer:
        case Kind::floating:
        case Kind::decimal: return json.form == Json::Form::number;
        default: return json.form == Json::Form::string;
    }
}

/// A scalar may also be converted to a branch of another form, if none of its own takes it.
Fit fit_of(const Json& json, const Node& branch) {
    if (!has_form_of(json, branch)) return branch.form == Form::null ? Fit::none : Fit::converted;
    const bool is_whole = json.text.find_first_of(".eE") == std::string::npos;
    const bool is_spelled_so = json.form != Json::Form::number || is_whole == (kind_of(branch) == Kind::integer);
    return is_spelled_so ? Fit::exact : Fit::close;
}

[[noreturn]] void cannot_write(std::string_view path, const Json& json, const Node& node) {
    binary::cannot_write(path, Scalar::of_text(Kind::string, json.outline()), node.label());
}

std::string code_points_as_bytes(std::string_view text) {
    std::string bytes;
    for (utf8proc_int32_t point = 0; !text.empty(); bytes += static_cast<char>(point)) {
        text.remove_prefix(
            utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point));
    }
    return bytes;
}

void write_scalar_from_json(const Node& node, const Json& json, Spelling spelling, std::string_view path,
                            Array<char>& out) {
    if (node.form == Form::null && json.form == Json::Form::null) return;
    if (json.form == Json::Form::null || json.form >= Json::Form::array) cannot_write(path, json, node);
    const bool holds_bytes = node.form == Form::bytes || node.form == Form::fixed;
    Scalar value = binary::scalar_of(json);
    if (spelling == Spelling::fallback) {
        const std::string bytes = holds_bytes ? code_points_as_bytes(json.text) : json.text;
        value.text = bytes;
        return write_scalar({.form = node.form, .size = node.size, .symbols = node.symbols}, value, path, out);
    }
    Arena arena;
    if (kind_of(node) == Kind::bytes && !row::parse_base64(json.text, arena, value.text))
        cannot_write(path, json, node);
    write_scalar(node, value, path, out);
}

void write_record_from_json(const Node& node, const Json& json, Spelling spelling, std::string_view path,
                            Array<char>& out, std::size_t depth) {
    for (const Json& member : json.items) {
        if (spelling == Spelling::fallback || std::ranges::count(node.fields, member.name, &Field::name) != 0) continue;
        throw Fault(
            fmt::format("{} holds \"{}\", which {} lacks", binary::subject_of(path), member.name, node.label()));
    }
    for (const Field& field : node.fields) {
        const std::string inner = binary::path_to(path, field.name);
        const Json* const member = json.find(field.name);
        member == nullptr ? write_absent(field, inner, out, depth + 1)
                          : write_from_json(*field.type, *member, spelling, inner, out, depth + 1);
    }
}

}  // namespace

std::vector<std::size_t> best_branches(const Node& choice, const std::function<Fit(const Node&)>& fit_of) {
    // A `float` takes almost any number by rounding it, so it would keep a `double` from being tried.
    const bool has_double = std::ranges::count(choice.branches, Form::float64, &Node::form) != 0;
    std::vector<std::size_t> indexes;
    for (const Fit fit : {Fit::exact, Fit::close, Fit::converted}) {
        for (std::size_t index = 0; index < choice.branches.size(); ++index) {
            const Node& branch = *choice.branches[index];
            if (fit_of(branch) == fit && !(has_double && branch.form == Form::float32)) indexes.push_back(index);
        }
    }
    return indexes;
}

void write_scalar(const Node& node, Scalar value, std::string_view path, Array<char>& out) {
    const Scalar given = value;
    Array<char> converted;
    Array<char> plain;
    const Kind kind = kind_of(node);
    const bool is_count = value.kind == Kind::integer && (kind == Kind::timestamp || kind == Kind::date);
    const int scale = node.logical == Logical::scaled_decimal ? binary::scale_of(value) : node.scale;
    const bool fits = is_count || (binary::convert(value, kind, scale, converted) && to_plain(node, value, plain));
    if (!fits || !write_plain(node, value, out)) binary::cannot_write(path, given, node.label());
}

void write_from_json(const Node& node, const Json& json, Spelling spelling, std::string_view path, Array<char>& out,
                     std::size_t depth) {
    if (node.form == Form::choice) {
        const std::vector<std::size_t> indexes =
            best_branches(node, [&](const Node& branch) { return fit_of(json, branch); });
        if (indexes.empty()) cannot_write(path, json, node);
        return write_first_that_fits(indexes, out, [&](std::size_t i) {
            write_from_json(*node.branches[indexes[i]], json, spelling, path, out, depth);
        });
    }
    if (node.is_scalar() && (node.form != Form::record || json.form != Json::Form::object)) {
        return write_scalar_from_json(node, json, spelling, path, out);
    }
    binary::check_nesting(depth);
    if (json.form != (node.form == Form::array ? Json::Form::array : Json::Form::object))
        cannot_write(path, json, node);
    if (node.form == Form::record) return write_record_from_json(node, json, spelling, path, out, depth);
    if (!json.items.empty()) binary::write_zigzag(out, std::ssize(json.items));
    for (const Json& item : json.items) {
        if (node.form == Form::map) write_bytes(out, item.name);
        write_from_json(node.form == Form::map ? node.value() : *node.element, item, spelling, path, out, depth + 1);
    }
    out.push_back(0);
}

void write_absent(const Field& field, std::string_view path, Array<char>& out, std::size_t depth) {
    const Json null;
    write_from_json(*field.type, field.fallback ? *field.fallback : null, Spelling::fallback, path, out, depth);
}

}  // namespace keyline::format::avro
