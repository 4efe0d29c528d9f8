#include "job/flow/description.hpp"

#include "row/type_size.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace keyline::job {
namespace {

using row::Kind;

/// Stored as their places here, so only add to the end.
constexpr Kind kinds[] = {Kind::null,     Kind::boolean, Kind::integer, Kind::floating, Kind::decimal,
                          Kind::string,   Kind::bytes,   Kind::json,    Kind::date,     Kind::timestamp,
                          Kind::interval, Kind::list,    Kind::record};

void write(Array<char>& out, const std::string& text) { stored::write_text(out, text); }
void write(Array<char>& out, const row::Type& type);

/// For fields, variables and entries.
void write_named(Array<char>& out, const auto& items) {
    stored::write_count(out, items.size());
    for (const auto& [name, content] : items) {
        write(out, name);
        write(out, content);
    }
}

void write(Array<char>& out, const row::Type& type) {
    stored::write_count(out, std::ranges::find(kinds, type.kind()) - kinds);
    if (type.kind() == Kind::list) write(out, type.element());
    if (type.kind() == Kind::record) write_named(out, type.fields());
    if (type.kind() != Kind::decimal) return;
    stored::write_count(out, type.precision());
    stored::write_count(out, type.scale());
}

std::uint8_t read_at_most(std::string_view& in, std::size_t most) {
    const std::uint64_t number = stored::read_count(in);
    if (number > most) stored::throw_malformed();
    return static_cast<std::uint8_t>(number);
}

template <class Item>
std::vector<Item> read_named(std::string_view& in, const auto& read_content) {
    std::vector<Item> items;
    for (std::uint64_t left = stored::read_count(in); left != 0; --left) {
        std::string name(stored::read_text(in));
        items.push_back({std::move(name), read_content(in)});
    }
    return items;
}

std::string read_string(std::string_view& in) { return std::string(stored::read_text(in)); }

row::Type read_type_at(std::string_view& in, std::size_t depth) {
    // A description may wrap the job's own types.
    if (depth > 2 * row::most_type_depth) stored::throw_malformed();
    const auto read_part = [depth](std::string_view& rest) { return read_type_at(rest, depth + 1); };
    const Kind kind = kinds[read_at_most(in, std::size(kinds) - 1)];
    if (kind == Kind::list) return row::Type::list(read_part(in));
    if (kind == Kind::record) return row::Type::record(read_named<row::Field>(in, read_part));
    if (kind != Kind::decimal) return row::Type(kind);
    const int precision = read_at_most(in, row::most_decimal_digits);
    if (precision == 0) stored::throw_malformed();
    return row::Type::decimal(precision, read_at_most(in, precision));
}

row::Type read_type(std::string_view& in) { return read_type_at(in, 0); }

}  // namespace

std::string Description::encode() const {
    Array<char> out;
    stored::write_count(out, static_cast<std::uint64_t>(kind));
    write(out, key);
    if (!is_aggregate()) {
        write(out, row);
    } else {
        write_named(out, entries);
        write(out, fingerprint);
        write_named(out, record_scope);
        write_named(out, result_scope);
    }
    if (kind == Kind::further_aggregate) {
        stored::write_count(out, static_cast<std::uint64_t>(form));
        stored::write_count(out, session_gap);
    }
    return std::string(stored::view(out));
}

Description Description::decode(std::string_view bytes) {
    Description read{static_cast<Kind>(read_at_most(bytes, static_cast<std::size_t>(Kind::waiting))), read_type(bytes)};
    if (!read.is_aggregate()) {
        read.row = read_type(bytes);
    } else {
        read.entries = read_named<expr::NamedText>(bytes, read_string);
        read.fingerprint = read_string(bytes);
        read.record_scope = read_named<expr::Variable>(bytes, read_type);
        read.result_scope = read_named<expr::Variable>(bytes, read_type);
    }
    if (read.kind == Kind::running_aggregate) read.form = AggregateForm::running;
    if (read.kind == Kind::further_aggregate) {
        read.form =
            static_cast<AggregateForm>(read_at_most(bytes, static_cast<std::size_t>(AggregateForm::with_members)));
        read.session_gap = static_cast<Micros>(stored::read_count(bytes));
    }
    return read;
}

std::string fingerprint_of(std::string_view text) {
    return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

std::string fingerprint_of(const std::vector<expr::NamedText>& entries) {
    Array<char> bytes;
    write_named(bytes, entries);
    return fingerprint_of(stored::view(bytes));
}

}  // namespace keyline::job
