#include "expr/values/value_text.hpp"

#include "expr/values/utf8.hpp"
#include "row/time_text.hpp"

#include <fmt/core.h>

#include <array>

namespace keyline::expr {
namespace {

constexpr std::size_t most_shown_characters = 80;

void write_bytes(Text bytes, Array<char>& out) {
    for (const char c : bytes) {
        if (c >= ' ' && c <= '~' && c != '\\' && c != '\'' && c != '"') {
            out.push_back(c);
        } else {
            out.append(fmt::format("\\x{:02X}", static_cast<unsigned char>(c)));
        }
    }
}

void write_quoted(Text text, Array<char>& out) {
    out.push_back('\'');
    for (const char c : text) {
        if (c == '\'' || c == '\\') out.push_back('\\');
        out.push_back(c);
    }
    out.push_back('\'');
}

/// A value within a list or a record, in quotes if it could be taken for something else.
void write_member(const Vector& values, std::size_t row, Array<char>& out) {
    const Kind kind = values.type().kind();
    if (values.is_null(row) || kind == Kind::list || kind == Kind::record || kind == Kind::json) {
        return write_text(values, row, out);
    }
    const std::size_t begin = out.size();
    write_text(values, row, out);
    const Text text(out.data() + begin, out.size() - begin);
    const bool is_plain = !text.empty() && row::trimmed(text).size() == text.size() &&
                          text.find_first_of("[]{}(),:='\"") == Text::npos && !row::equal_ignoring_case(text, "null");
    if (is_plain) return;
    const std::string copy(text);
    out.resize(begin);
    write_quoted(copy, out);
}

void write_list(const Vector& elements, ListRange list, Array<char>& out) {
    out.push_back('[');
    for (std::uint32_t i = 0; i < list.size; ++i) {
        if (i != 0) out.append(Text(", "));
        write_member(elements, list.begin + i, out);
    }
    out.push_back(']');
}

void write_record(const Vector& records, std::size_t row, Array<char>& out) {
    out.push_back('{');
    for (std::size_t field = 0; field < records.children().size(); ++field) {
        if (field != 0) out.append(Text(", "));
        write_quoted(records.type().fields()[field].name, out);
        out.append(Text(": "));
        write_member(records.child(field), row, out);
    }
    out.push_back('}');
}

}  // namespace

void write_text(const Vector& values, std::size_t row, Array<char>& out) {
    if (values.is_null(row)) return out.append(Text("NULL"));
    std::array<char, 2 * row::most_printed_chars> buffer;
    char* end = buffer.data();
    switch (values.type().kind()) {
        case Kind::null: break;
        case Kind::boolean: end = row::print_bool(end, values.values<Bool>()[row] != 0); break;
        case Kind::integer: end = row::print_int(end, values.values<Int>()[row]); break;
        case Kind::floating: end = row::print_float(end, values.values<double>()[row]); break;
        case Kind::decimal: end = row::print_decimal(end, values.values<Int128>()[row], values.type().scale()); break;
        case Kind::date: end = row::print_date(end, values.values<Int>()[row]); break;
        case Kind::timestamp: end = row::print_sql_timestamp(end, values.values<Int>()[row]); break;
        case Kind::interval: end = row::print_interval(end, values.values<Interval>()[row]); break;
        case Kind::string:
        case Kind::json: return out.append(values.values<Text>()[row]);
        case Kind::bytes: return write_bytes(values.values<Text>()[row], out);
        case Kind::list: return write_list(values.child(0), values.values<ListRange>()[row], out);
        case Kind::record: return write_record(values, row, out);
    }
    out.append({buffer.data(), end});
}

std::string text_of(const Vector& values, std::size_t row) {
    Array<char> text;
    write_text(values, row, text);
    return {text.begin(), text.end()};
}

std::string shown(const Vector& values, std::size_t row) {
    const std::string text = text_of(values, row);
    const Kind kind = values.type().kind();
    return kind == Kind::integer || kind == Kind::floating || kind == Kind::decimal ? text : shown(text);
}

std::string shown(Text text) {
    const std::size_t size = utf8::offset(text, most_shown_characters);
    return fmt::format("'{}{}'", text.substr(0, size), size < text.size() ? "..." : "");
}

std::string shown(double value) {
    std::array<char, row::most_printed_chars> buffer;
    return {buffer.data(), row::print_float(buffer.data(), value)};
}

std::string overflow_of(const Call& call, std::size_t row, Text sign) {
    return fmt::format("{} {} {} overflows {}", shown(call[0], at(call[0], row)), sign,
                       shown(call[1], at(call[1], row)), call.type.to_string());
}

}  // namespace keyline::expr
