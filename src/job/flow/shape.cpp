#include "job/flow/shape.hpp"

#include "job/yaml/document.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::job {
namespace {

using row::Kind;

constexpr std::string_view from_source =
    "it comes from the source, and ends at a window, a table with `ttl` or `final`";
constexpr std::string_view from_window =
    "it starts at an `aggregate` with a `window`, and ends at a table with `ttl` or `final`";

constexpr RecordVariable all_variables[] = {
    {"time", Kind::timestamp, std::nullopt, "it needs a `time` on every source, and ends at `final`"},
    {"offset", Kind::integer, offset_slot, from_source},
    {"partition", Kind::integer, partition_slot, from_source},
    {"headers", Kind::json, headers_slot,
     "it comes from a topic or HTTP, and ends at a window, a table with `ttl` or `final`"},
    {"window_start", Kind::timestamp, window_start_slot, from_window},
    {"window_end", Kind::timestamp, window_end_slot, from_window},
    {"index", Kind::integer, index_slot,
     "it starts at a `flat_map`, and ends at a window, a table with `ttl` or `final`"},
    {"request", Kind::integer, request_slot,
     "it comes from an HTTP source, and ends at a window, a table with `ttl`, `final`, or a merge or join with another "
     "kind of source; before that, keep it in a field with `set`"},
};

}  // namespace

std::span<const RecordVariable> record_variables() { return all_variables; }

const RecordVariable* find_record_variable(std::string_view name) {
    const auto found = std::ranges::find(all_variables, name, &RecordVariable::name);
    return found == std::end(all_variables) ? nullptr : found;
}

void Shape::set_key(row::Type type) {
    key = std::move(type);
    mixed_keys = false;
}

std::string way_to_end(const YamlNode& source) {
    if (source.find("follow") != nullptr) return "; or read only what is there, without `follow`";
    return source.find("read")->text.starts_with("kafka://") ? "; or read only what is there, with `end: now`" : "";
}

void Shape::need_moving_time(std::string_view waiter) const {
    if (stalled == nullptr) return;
    stalled->refuse_name(
        fmt::format("source `{}` never ends and feeds {}, so it needs `max_delay`", stalled->name, waiter),
        "say how far a record's time may lie behind the greatest so far, as in `max_delay: 5s`" + way_to_end(*stalled));
}

void Shape::share(const Shape& other) {
    std::erase_if(variables, [&](const std::string& name) { return !other.variables.contains(name); });
    has_watermark &= other.has_watermark;
    if (endless == nullptr) endless = other.endless;
    if (stalled == nullptr) stalled = other.stalled;
    sources.insert(other.sources.begin(), other.sources.end());
}

void Shape::end_interleaving(const std::string& step) {
    if (sources.size() > 1) sources = {step};
    is_merged = false;
}

void Shape::keep_only_time() {
    std::erase_if(variables, [](const std::string& name) { return name != "time"; });
}

expr::Scope Shape::scope() const {
    expr::Scope scope = full_scope();
    if (table) scope.resize(scope.size() - variables.size());
    return scope;
}

expr::Scope Shape::full_scope() const {
    expr::Scope scope{{"value", value}};
    if (!mixed_keys) scope.push_back({"key", key_type()});
    for (const std::string& name : variables) scope.push_back({name, row::Type(find_record_variable(name)->kind)});
    return scope;
}

std::string Shape::to_string() const {
    std::string text = (table ? "table of " : "stream of ") + value.to_string();
    if (key_type().kind() != Kind::null) text += ", keyed by " + key->to_string();
    return text;
}

row::Type Needs::part_of(const row::Type& value) const {
    if (value.kind() != Kind::record || reads("value")) return value;
    std::vector<row::Field> fields;
    for (const row::Field& field : value.fields()) {
        if (reads_field(field.name)) fields.push_back(field);
    }
    return row::Type::record(std::move(fields));
}

Needs& Needs::add(const expr::Uses& more) {
    uses.variables.insert(more.variables.begin(), more.variables.end());
    uses.fields.insert(more.fields.begin(), more.fields.end());
    return *this;
}

Needs& Needs::add(const Needs& more) {
    before |= more.before;
    each_change |= more.each_change;
    each_version |= more.each_version;
    ordered |= more.ordered;
    takes_rows_out |= more.takes_rows_out;
    expires |= more.expires;
    return add(more.uses);
}

Needs Needs::without_value() const {
    Needs rest = *this;
    rest.uses.variables.erase("value");
    rest.uses.fields.clear();
    return rest;
}

Needs Needs::without_fields(const row::Type& input, const std::set<std::string>& replaced) const {
    Needs rest = without_value();
    for (const row::Field& field : input.fields()) {
        if (reads_field(field.name) && !replaced.contains(field.name)) rest.uses.fields.insert(field.name);
    }
    return rest;
}

std::vector<std::string> field_names(const row::Type& record) {
    std::vector<std::string> names;
    names.reserve(record.fields().size());
    for (const row::Field& field : record.fields()) names.push_back(field.name);
    return names;
}

row::Type with_fields(const row::Type& record, std::span<const row::Field> added) {
    std::vector<row::Field> fields(record.fields().begin(), record.fields().end());
    for (const row::Field& field : added) {
        if (const auto index = record.find(field.name)) {
            fields[*index] = field;
        } else {
            fields.push_back(field);
        }
    }
    return row::Type::record(std::move(fields));
}

}  // namespace keyline::job
