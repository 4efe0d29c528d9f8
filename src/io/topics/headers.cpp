#include "io/topics/headers.hpp"

#include "base/diagnostic.hpp"
#include "connector/kafka/messages.hpp"
#include "row/json_reader.hpp"
#include "row/json_writer.hpp"

#include <simdjson.h>

#include <algorithm>

namespace keyline::io {
namespace {

using connector::kafka::Header;
using row::Kind;

/// In a value that is not UTF-8, each byte beyond ASCII becomes U+10FE00 plus itself. That starts with these bytes, and
/// ends with its own two high bits and its six low ones.
constexpr std::string_view stand_in = "\xf4\x8f";
constexpr unsigned stand_in_third = 0xb8;

std::string as_text(std::string_view bytes) {
    if (row::is_utf8(bytes)) return std::string(bytes);
    std::string text;
    for (const unsigned char byte : bytes) {
        if (byte >= 0x80) text.append(stand_in).push_back(static_cast<char>(stand_in_third | byte >> 6));
        text.push_back(static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte));
    }
    return text;
}

/// Undoes `as_text`. The result lies in `text` or in `room`.
std::string_view as_bytes(std::string_view text, Array<char>& room) {
    if (text.find(stand_in) == std::string_view::npos) return text;
    room.clear();
    while (!text.empty()) {
        const unsigned high_bits =
            text.starts_with(stand_in) ? static_cast<unsigned char>(text[2]) ^ stand_in_third : 0;
        const bool stands_in = high_bits == 2 || high_bits == 3;
        room.push_back(stands_in ? static_cast<char>(high_bits << 6 | (text[3] & 0x3f)) : text.front());
        text.remove_prefix(stands_in ? 4 : 1);
    }
    return stored::view(room);
}

void write_object(std::string_view headers, std::span<const std::string_view> hidden, std::vector<Header>& distinct,
                  Array<char>& out) {
    distinct.clear();
    while (!headers.empty()) {
        const Header header = Header::read(headers);
        std::erase_if(distinct, [&](const Header& earlier) { return earlier.name == header.name; });
        if (std::ranges::count(hidden, header.name) == 0) distinct.push_back(header);
    }
    out.push_back('{');
    for (const Header& header : distinct) {
        if (&header != distinct.data()) out.push_back(',');
        row::write_json_string(as_utf8(header.name), out);
        out.push_back(':');
        header.value ? row::write_json_string(as_text(*header.value), out) : out.append(std::string_view("null"));
    }
    out.push_back('}');
}

void write_fields(const row::Vector& records, std::size_t row, Array<char>& text, Array<char>& out) {
    for (std::size_t field = 0; field < records.children().size(); ++field) {
        const row::Vector& values = records.child(field);
        Header header{records.type().fields()[field].name};
        if (values.is_null(row)) {
            header.value.reset();
        } else if (values.type().kind() == Kind::string) {
            header.value = as_bytes(values.values<std::string_view>()[row], text);
        } else if (values.type().kind() == Kind::bytes) {
            header.value = values.values<std::string_view>()[row];
        } else {
            text.clear();
            row::write_plain(values, row, text);
            header.value = stored::view(text);
        }
        header.write(out);
    }
}

/// `json` is valid and minified. Its numbers are passed on as they are spelled, since converting them could round.
bool write_members(std::string_view json, simdjson::ondemand::parser& parser, Array<char>& room, Array<char>& out) {
    if (!json.starts_with('{')) return json == "null";
    const simdjson::padded_string padded(json);
    simdjson::ondemand::document document = parser.iterate(padded);
    for (simdjson::ondemand::field member : document.get_object()) {
        Header header{member.unescaped_key()};
        simdjson::ondemand::value value = member.value();
        const char first = value.raw_json_token().front();
        if (first == '"') {
            header.value = as_bytes(value.get_string(), room);
        } else if (first != 'n') {
            header.value = simdjson::to_json_string(value).value();
        }
        header.write(out);
    }
    return true;
}

}  // namespace

row::VectorPtr headers_as_json(std::span<const std::string_view> headers, std::span<const std::string_view> hidden) {
    const auto text = std::make_shared<ByteRows>();
    std::vector<Header> distinct;
    for (const std::string_view one : headers) {
        write_object(one, hidden, distinct, text->bytes());
        text->end_row();
    }
    auto objects = std::make_shared<row::Vector>(row::Type(Kind::json), headers.size());
    for (std::size_t row = 0; row < headers.size(); ++row) objects->values<std::string_view>()[row] = (*text)[row];
    objects->keep(text);
    return objects;
}

ByteRows as_headers(const row::Vector& values, Failures& failures) {
    ByteRows headers;
    Array<char> text;
    simdjson::ondemand::parser parser;
    for (std::uint32_t row = 0; row < values.size(); headers.end_row(), ++row) {
        if (values.is_null(row)) continue;
        if (values.type().kind() == Kind::record) {
            write_fields(values, row, text, headers.bytes());
        } else if (!write_members(values.values<std::string_view>()[row], parser, text, headers.bytes())) {
            failures.push_back({row, "its headers are no JSON object"});
        }
    }
    return headers;
}

}  // namespace keyline::io
