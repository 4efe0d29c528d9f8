#include "io/topics/headers.hpp"

#include "base/diagnostic.hpp"
#include "connector/kafka/messages.hpp"
#include "row/json_writer.hpp"

#include <simdjson.h>

#include <algorithm>

namespace keyline::io {
namespace {

using connector::kafka::Header;
using row::Kind;

void write_object(std::string_view headers, std::vector<Header>& distinct, Array<char>& out) {
    distinct.clear();
    while (!headers.empty()) {
        const Header header = Header::read(headers);
        std::erase_if(distinct, [&](const Header& earlier) { return earlier.name == header.name; });
        distinct.push_back(header);
    }
    out.push_back('{');
    for (const Header& header : distinct) {
        if (&header != distinct.data()) out.push_back(',');
        row::write_json_string(as_utf8(header.name), out);
        out.push_back(':');
        header.value ? row::write_json_string(as_utf8(*header.value), out) : out.append(std::string_view("null"));
    }
    out.push_back('}');
}

void write_fields(const row::Vector& records, std::size_t row, Array<char>& text, Array<char>& out) {
    for (std::size_t field = 0; field < records.children().size(); ++field) {
        const row::Vector& values = records.child(field);
        Header header{records.type().fields()[field].name};
        if (values.is_null(row)) {
            header.value.reset();
        } else if (values.type().kind() == Kind::string || values.type().kind() == Kind::bytes) {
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
bool write_members(std::string_view json, simdjson::ondemand::parser& parser, Array<char>& out) {
    if (!json.starts_with('{')) return json == "null";
    const simdjson::padded_string padded(json);
    simdjson::ondemand::document document = parser.iterate(padded);
    for (simdjson::ondemand::field member : document.get_object()) {
        Header header{member.unescaped_key()};
        simdjson::ondemand::value value = member.value();
        const char first = value.raw_json_token().front();
        if (first != 'n') header.value = (first == '"' ? value.get_string() : simdjson::to_json_string(value)).value();
        header.write(out);
    }
    return true;
}

}  // namespace

row::VectorPtr headers_as_json(std::span<const std::string_view> headers) {
    const auto text = std::make_shared<ByteRows>();
    std::vector<Header> distinct;
    for (const std::string_view one : headers) {
        write_object(one, distinct, text->bytes());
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
        } else if (!write_members(values.values<std::string_view>()[row], parser, headers.bytes())) {
            failures.push_back({row, "its headers are no JSON object"});
        }
    }
    return headers;
}

}  // namespace keyline::io
