#include "row/json_writer.hpp"

#include "row/base64.hpp"
#include "row/time_text.hpp"
#include "row/words.hpp"

#include <cmath>

namespace keyline::row {
namespace {

using namespace std::string_view_literals;

/// Enough for any value of a fixed width, in quotes.
constexpr std::size_t scalar_room = 2 * most_printed_chars + 2;
/// Names are copied in blocks of this size, which needs no call.
constexpr std::size_t lead_block = 16;

char* room(Array<char>& out, std::size_t bytes) {
    out.reserve(out.size() + bytes);
    return out.end();
}

void end_at(Array<char>& out, const char* end) { out.resize(end - out.data()); }

[[gnu::always_inline]] inline char* print_fixed_width(const Vector& values, std::size_t row, char* out) {
    switch (values.type().kind()) {
        case Kind::boolean: return print_bool(out, values.values<std::uint8_t>()[row] != 0);
        case Kind::integer: return print_int(out, values.values<std::int64_t>()[row]);
        case Kind::floating: return print_float(out, values.values<double>()[row]);
        case Kind::decimal: return print_decimal(out, values.values<Int128>()[row], values.type().scale());
        case Kind::date: return print_date(out, values.values<std::int64_t>()[row]);
        case Kind::timestamp: return print_timestamp(out, values.values<std::int64_t>()[row]);
        case Kind::interval: return print_interval(out, values.values<Interval>()[row]);
        default: return out;
    }
}

bool has_fixed_width(Kind kind) {
    return kind != Kind::string && kind != Kind::json && kind != Kind::bytes && kind != Kind::list &&
           kind != Kind::record;
}

[[gnu::always_inline]] inline char* print_as_json(const Vector& values, std::size_t row, char* out) {
    const Kind kind = values.type().kind();
    if (kind == Kind::floating && !std::isfinite(values.values<double>()[row])) {
        const double value = values.values<double>()[row];
        return std::ranges::copy(std::isnan(value) ? R"("NaN")"sv
                                 : value > 0       ? R"("Infinity")"sv
                                                   : R"("-Infinity")"sv,
                                 out)
            .out;
    }
    if (kind != Kind::date && kind != Kind::timestamp && kind != Kind::interval)
        return print_fixed_width(values, row, out);
    *out = '"';
    out = print_fixed_width(values, row, out + 1);
    *out = '"';
    return out + 1;
}

void write_escaped(std::string_view text, Array<char>& out) {
    constexpr std::string_view special = "\"\\\b\f\n\r\t";
    constexpr std::string_view letters = "\"\\bfnrt";
    constexpr std::string_view hex = "0123456789abcdef";
    out.push_back('"');
    for (const char c : text) {
        if (static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\') {
            out.push_back(c);
        } else if (const std::size_t found = special.find(c); found != special.npos) {
            out.push_back('\\');
            out.push_back(letters[found]);
        } else {
            out.append("\\u00"sv);
            out.push_back(hex[c / 16]);
            out.push_back(hex[c % 16]);
        }
    }
    out.push_back('"');
}

}  // namespace

void write_json_string(std::string_view text, Array<char>& out) {
    const bool needs_escapes = words::any_of(text, [](words::Word word) {
        return words::any_below(word, ' ') | words::any_equal(word, '"') | words::any_equal(word, '\\');
    });
    if (needs_escapes) return write_escaped(text, out);
    char* const first = out.extend(text.size() + 2);
    *first = '"';
    if (!text.empty()) detail::copy_bytes(first + 1, text.data(), text.size());
    first[text.size() + 1] = '"';
}

JsonWriter::JsonWriter(const Vector& values)
    : values_(&values), has_fixed_width_(has_fixed_width(values.type().kind())) {
    children_.reserve(values.children().size());
    for (const VectorPtr& child : values.children()) children_.emplace_back(*child);
    const auto fields = values.type().fields();
    for (std::size_t i = 0; i < fields.size(); ++i) {
        Array<char>& lead = children_[i].lead_;
        lead.push_back(i == 0 ? '{' : ',');
        write_json_string(fields[i].name, lead);
        lead.push_back(':');
        std::fill_n(room(lead, lead_block), lead_block, ' ');
        record_room_ += lead.size() + lead_block + scalar_room;
    }
}

void JsonWriter::write(std::size_t row, Array<char>& out) const {
    const Vector& values = *values_;
    if (values.is_null(row)) return out.append("null"sv);
    switch (values.type().kind()) {
        case Kind::string: return write_json_string(values.values<std::string_view>()[row], out);
        case Kind::json: return out.append(values.values<std::string_view>()[row]);
        case Kind::list: return write_list(values.values<ListRange>()[row], out);
        case Kind::record: return write_record(row, out);
        case Kind::bytes:
            out.push_back('"');
            write_plain(values, row, out);
            return out.push_back('"');
        default: return end_at(out, print_as_json(values, row, room(out, scalar_room)));
    }
}

void JsonWriter::write_list(ListRange list, Array<char>& out) const {
    out.push_back('[');
    for (std::uint32_t i = 0; i < list.size; ++i) {
        if (i != 0) out.push_back(',');
        children_.front().write(list.begin + i, out);
    }
    out.push_back(']');
}

void JsonWriter::write_record(std::size_t row, Array<char>& out) const {
    // The cursor stays in a register, which the array's size cannot while bytes are being stored.
    char* next = room(out, record_room_);
    if (children_.empty()) *next++ = '{';
    for (const JsonWriter& field : children_) {
        const char* const lead = field.lead_.data();
        const std::size_t size = field.lead_.size();
        for (std::size_t i = 0; i < size; i += lead_block) std::memcpy(next + i, lead + i, lead_block);
        next += size;
        if (field.has_fixed_width_ && !field.values_->is_null(row)) {
            next = print_as_json(*field.values_, row, next);
        } else {
            end_at(out, next);
            field.write(row, out);
            next = room(out, record_room_);
        }
    }
    *next = '}';
    end_at(out, next + 1);
}

void write_plain(const Vector& values, std::size_t row, Array<char>& out) {
    switch (values.type().kind()) {
        case Kind::string:
        case Kind::json: return out.append(values.values<std::string_view>()[row]);
        case Kind::bytes: return write_base64(values.values<std::string_view>()[row], out);
        case Kind::list:
        case Kind::record: return JsonWriter(values).write(row, out);
        default: return end_at(out, print_fixed_width(values, row, room(out, scalar_room)));
    }
}

}  // namespace keyline::row
