#include "format/binary/wire_type.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

namespace keyline::format::binary {

void count_place(std::size_t& places, std::size_t depth) {
    if (depth > most_nesting) {
        throw Error(fmt::format("the schema is nested more than {} deep, which is the limit", most_nesting));
    }
    if (++places <= most_places) return;
    throw Error(fmt::format("the schema has over {} fields in all; list those to read in `schema`", most_places));
}

row::Type as_record(const row::Type& type) {
    if (type.kind() == row::Kind::record) return type;
    return row::Type::record({{"value", type}});
}

std::optional<BadRecord> read_whole(Plan& plan, Columns& columns, std::string_view bytes, std::uint32_t row) {
    try {
        Cursor in(bytes);
        plan.read(in, row);
        if (in.left() != 0) damaged("there are bytes after its end");
        return std::nullopt;
    } catch (const Fault& fault) {
        columns.root().set_null(row);
        return BadRecord{.record = row, .reason = fault.what(), .help = fault.help};
    }
}

std::string show(const WireType& type, std::string_view bytes) {
    try {
        Cursor in(bytes);
        Array<char> json;
        type.write_json(in, json);
        return std::string(in.left() == 0 ? stored::view(json) : bytes);
    } catch (const Fault&) {
        return std::string(bytes);
    }
}

std::string read_schema_file(const std::string& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) throw Error(fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)));
    std::ostringstream text;
    text << file.rdbuf();
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    return text.str().substr(text.view().starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

bool is_identifier(std::string_view name) {
    return !name.empty() && !row::is_digit(name.front()) &&
           std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

}  // namespace keyline::format::binary
