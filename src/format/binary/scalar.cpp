#include "format/binary/scalar.hpp"

#include "format/format.hpp"
#include "row/base64.hpp"
#include "row/column_builder.hpp"
#include "row/json_reader.hpp"
#include "row/json_writer.hpp"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace keyline::format::binary {
namespace {

using row::Int128;
using row::Kind;

bool is_number(Kind kind) { return kind == Kind::integer || kind == Kind::floating || kind == Kind::decimal; }

char* print(char* out, const Scalar& value) {
    const auto small = static_cast<std::int64_t>(value.number);
    switch (value.kind) {
        case Kind::boolean: return row::print_bool(out, small != 0);
        case Kind::integer: return row::print_int(out, small);
        case Kind::floating: return row::print_float(out, value.real);
        case Kind::decimal: return row::print_decimal(out, value.number, value.scale);
        case Kind::date: return row::print_date(out, small);
        case Kind::timestamp: return row::print_timestamp(out, small);
        default: return std::ranges::copy(std::string_view("null"), out).out;
    }
}

bool parse(std::string_view text, Scalar& value, Array<char>& room) {
    std::int64_t small = 0;
    bool fits = false;
    switch (value.kind) {
        case Kind::boolean: {
            bool truth = false;
            fits = row::parse_bool(text, truth);
            small = truth ? 1 : 0;
            break;
        }
        case Kind::integer: fits = row::parse_int(text, row::Loss::refuse, small); break;
        case Kind::date: fits = row::parse_date(text, row::Loss::refuse, small); break;
        case Kind::timestamp: fits = row::parse_timestamp(text, {}, small); break;
        case Kind::floating: return row::parse_float(text, value.real);
        case Kind::decimal:
            return row::parse_decimal(text, row::most_decimal_digits, value.scale, row::Loss::refuse, value.number);
        default: value.text = stored::view(room); return true;
    }
    value.number = small;
    return fits;
}

}  // namespace

Scalar scalar_at(const row::Vector& values, std::size_t row) {
    switch (const Kind kind = values.type().kind()) {
        case Kind::boolean: return Scalar::whole(kind, values.values<std::uint8_t>()[row]);
        case Kind::integer:
        case Kind::date:
        case Kind::timestamp: return Scalar::whole(kind, values.values<std::int64_t>()[row]);
        case Kind::floating: return Scalar::floating(values.values<double>()[row]);
        case Kind::decimal:
            return {.number = values.values<Int128>()[row], .scale = values.type().scale(), .kind = kind};
        default: return Scalar::of_text(kind, values.values<std::string_view>()[row]);
    }
}

Scalar decimal_of(std::string_view bytes, std::int64_t scale) {
    if (bytes.size() <= sizeof(std::int64_t) && scale >= 0 && scale <= row::most_decimal_digits) {
        std::uint64_t bits = !bytes.empty() && (bytes.front() & 0x80) != 0 ? ~std::uint64_t{0} : 0;
        for (const char byte : bytes) bits = bits << 8 | static_cast<unsigned char>(byte);
        return {.number = static_cast<std::int64_t>(bits), .scale = static_cast<int>(scale), .kind = Kind::decimal};
    }
    const Int128 limit = row::power_of_ten(row::most_decimal_digits);
    const auto refuse = [] { throw Fault("a decimal has over 38 digits, which is the limit"); };
    Int128 number = !bytes.empty() && (bytes.front() & 0x80) != 0 ? -1 : 0;
    for (const char byte : bytes) {
        if (number >> 119 != number >> 127) refuse();
        number = number * 256 + static_cast<unsigned char>(byte);
    }
    for (; scale < 0 && number != 0 && number < limit / 10 && number > -limit / 10; ++scale) number *= 10;
    if (number >= limit || number <= -limit || scale > row::most_decimal_digits || (scale < 0 && number != 0)) refuse();
    return {.number = number, .scale = static_cast<int>(std::max<std::int64_t>(scale, 0)), .kind = Kind::decimal};
}

Scalar timestamp_of(std::int64_t count, int decimals) {
    const Int128 micros = decimals == 6  ? count
                          : decimals > 6 ? row::floor_div(count, 1000)
                                         : count * row::power_of_ten(6 - decimals);
    if (micros < row::first_epoch_micros || micros > row::last_epoch_micros) {
        throw Fault(fmt::format("the time {} is outside the years 0 to 9999", count));
    }
    return Scalar::whole(Kind::timestamp, micros);
}

std::size_t twos_complement_size(Int128 number) {
    std::size_t size = 1;
    while (number >> (8 * size - 1) != number >> 127) ++size;
    return size;
}

void write_twos_complement(Array<char>& out, Int128 number, std::size_t size) {
    while (size-- > 0) out.push_back(static_cast<char>(number >> std::min<std::size_t>(8 * size, 127)));
}

void write_plain(const Scalar& value, Array<char>& out) {
    if (value.kind == Kind::string || value.kind == Kind::json) return out.append(value.text);
    if (value.kind == Kind::bytes) return row::write_base64(value.text, out);
    out.reserve(out.size() + row::most_printed_chars);
    out.resize(print(out.end(), value) - out.data());
}

std::string uuid_text(std::string_view bytes) {
    std::string text = absl::BytesToHexString({bytes.data(), bytes.size()});
    for (const std::size_t dash : {8, 13, 18, 23}) text.insert(dash, 1, '-');
    return text;
}

int scale_of(const Scalar& value) {
    Array<char> text;
    write_plain(value, text);
    const auto decimals = std::max<std::ptrdiff_t>(text.end() - std::ranges::find(text, '.') - 1, 0);
    return static_cast<int>(std::min<std::ptrdiff_t>(decimals, row::most_decimal_digits));
}

void write_json(const Scalar& value, Array<char>& out) {
    if (out.size() > most_record_bytes) throw Fault("as JSON, the value is over the limit of 64 MiB");
    if (value.kind == Kind::string || value.kind == Kind::json) {
        if (!row::is_utf8(value.text)) throw Fault("a string is not valid UTF-8");
        return row::write_json_string(value.text, out);
    }
    if (value.kind == Kind::floating && !std::isfinite(value.real)) {
        return row::write_json_string(std::isnan(value.real) ? "NaN" : value.real > 0 ? "Infinity" : "-Infinity", out);
    }
    const bool is_quoted = value.kind == Kind::bytes || value.kind == Kind::date || value.kind == Kind::timestamp;
    if (is_quoted) out.push_back('"');
    write_plain(value, out);
    if (is_quoted) out.push_back('"');
}

bool may_convert(Kind from, Kind to) {
    if (from == Kind::list || from == Kind::record || from == Kind::interval) return false;
    return from == to || from == Kind::null || from == Kind::string || to == Kind::string ||
           (is_number(from) && is_number(to)) || (from == Kind::date && to == Kind::timestamp) ||
           (from == Kind::timestamp && to == Kind::date);
}

bool convert(Scalar& value, Kind kind, int scale, Array<char>& room) {
    if (value.kind == kind && (kind != Kind::decimal || value.scale == scale)) return true;
    if (kind == Kind::decimal && scale > row::most_decimal_digits) return false;
    room.clear();
    write_plain(value, room);
    Scalar converted{.scale = scale, .kind = kind};
    if (!parse(stored::view(room), converted, room)) return false;
    value = converted;
    return true;
}

std::string subject_of(std::string_view path) { return path.empty() ? "the value" : fmt::format("field \"{}\"", path); }

std::string path_to(std::string_view path, std::string_view field) {
    return fmt::format("{}{}{}", path, path.empty() ? "" : ".", field);
}

void cannot_write(std::string_view path, const Scalar& value, std::string_view type) {
    Array<char> text;
    write_plain(value, text);
    throw Fault(fmt::format("{} holds {}, which cannot be written as {}", subject_of(path),
                            row::excerpt(stored::view(text)), type));
}

}  // namespace keyline::format::binary
