#include "format/binary/columns.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::format::binary {
namespace {

using row::Kind;

[[noreturn]] void refuse(const Place& place, std::string_view text, bool show_quotes) {
    row::Misfit misfit = place.column.misfit(place.path, text, show_quotes);
    throw Fault(misfit.reason, std::move(misfit.help));
}

bool fits_as_it_is(const Scalar& value, const row::Type& type) {
    if (value.kind != Kind::decimal || type.kind() != Kind::decimal || value.scale != type.scale()) return false;
    const row::Int128 limit = row::power_of_ten(type.precision());
    return value.number < limit && value.number > -limit;
}

}  // namespace

Columns::Columns(const Schema& schema) : schema_(schema), root_(schema.declared, "", schema.zone, row::Loss::refuse) {}

bool Columns::is_carried(const Place& place) const {
    const auto is_it = [&](const std::unique_ptr<Place>& field) { return field.get() == &place; };
    return root_.column.kind() != Kind::record || std::ranges::none_of(root_.children, is_it) ||
           schema_.carried.find(place.path);
}

void Columns::start(std::size_t rows, std::shared_ptr<const void> owner) {
    root_.start(rows);
    kept_ = std::make_shared<Kept>(Kept{std::move(owner)});
}

row::VectorPtr Columns::finish(std::size_t rows) { return root_.finish(rows, std::exchange(kept_, nullptr)); }

std::vector<bool> Columns::fields_seen() const {
    std::vector<bool> seen;
    const Place& rows =
        schema_.dialect == Dialect::debezium_event ? *root_.children[*schema_.declared.find("after")] : root_;
    if (rows.column.kind() != Kind::record) return seen;
    for (const auto& field : rows.children) seen.push_back(field->seen);
    return seen;
}

void Columns::check_utf8(const Place& place, std::string_view text) {
    if (row::is_utf8(text)) return;
    throw Fault(subject_of(place.path) + " is not valid UTF-8", "declare it as bytes to keep it as it is");
}

void Columns::set_json(Place& place, std::size_t row) {
    const std::string_view text = stored::view(scratch_);
    if (text == "null") return place.set_null(row);
    if (place.column.kind() != Kind::json) refuse(place, text, false);
    place.column.set(row, keep(text));
}

void Columns::set_json_text(Place& place, std::size_t row, std::string_view text) {
    if (!json_) json_.emplace(row::Type(Kind::json), "", zone(), row::Loss::refuse);
    std::vector<row::JsonFault> faults;
    const row::VectorPtr checked = json_->read({&text, 1}, {}, nullptr, faults);
    if (!faults.empty()) throw Fault(fmt::format("{}: {}", subject_of(place.path), faults.front().reason));
    place.column.set(row, keep(checked->values<std::string_view>().front()));
}

void Columns::convert(Place& place, std::size_t row, const Scalar& value) {
    row::ColumnBuilder& column = place.column;
    const Kind kind = column.kind();
    const bool is_text = value.kind == Kind::string || value.kind == Kind::json;
    if (value.kind == Kind::null) return place.set_null(row);
    if (fits_as_it_is(value, column.type())) return column.set(row, value.number);
    if (kind == Kind::json && value.kind == Kind::json) return set_json_text(place, row, value.text);
    if (kind == Kind::json) {
        write_json(value, scratch());
        return set_json(place, row);
    }
    if (kind == Kind::bytes && is_text) return column.set(row, value.text);
    if (kind == Kind::string && (is_text || value.kind == Kind::bytes)) return set_string(place, row, value.text);
    if (kind == Kind::floating && value.kind == Kind::integer) {
        return column.set(row, static_cast<double>(static_cast<std::int64_t>(value.number)));
    }
    if (is_text) check_utf8(place, value.text);
    write_plain(value, scratch());
    const std::string_view text = stored::view(scratch_);
    if (kind == Kind::string) return column.set(row, keep(text));
    if (kind == Kind::bytes || value.kind == Kind::bytes || !column.parse(row, text)) refuse(place, text, is_text);
}

std::vector<Place*> match_fields(Place& record, const std::vector<std::vector<std::string_view>>& names) {
    const row::FieldFinder finder(record.column.type());
    std::vector<Place*> places(names.size());
    std::vector<bool> is_taken(record.children.size());
    for (const bool exact : {true, false}) {
        for (std::size_t field = 0; field < names.size(); ++field) {
            for (const std::string_view name : names[field]) {
                const auto match = finder.find(name);
                if (places[field] != nullptr || !match || match->exact != exact || is_taken[match->field]) continue;
                is_taken[match->field] = true;
                places[field] = record.children[match->field].get();
                places[field]->seen = true;
            }
        }
    }
    return places;
}

}  // namespace keyline::format::binary
