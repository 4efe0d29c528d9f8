#include "io/endpoints.hpp"
#include "io/typed_rows.hpp"
#include "row/column.hpp"

#include <keyline/detail/typed/loops.hpp>

#include <fmt/core.h>

namespace keyline::io {
namespace {

using detail::ColumnDescription;

format::Options options_of(const Format& format, const std::string& address) {
    format::Options options = format::options_for_path(address);
    if (!format.type.empty() && format.type != options.type) options = {.type = format.type};
    if (format.separator) options.separator = format.separator;
    options.header = format.header;
    options.nulls = format.nulls;
    options.decimal_mark = format.decimal_mark;
    options.encoding = format.encoding;
    options.pattern = format.pattern;
    return options;
}

/// A record whose only field is the object itself.
Description as_field(Description object, const std::string& name) {
    object.name = name;
    object.locate = [](void* self) { return self; };
    return {.size = object.size, .members = {std::move(object)}};
}

/// A record as it is, but with its spread fields opened, and anything else as a record with one field.
Description as_record(Description object, const std::string& name) {
    if (object.kind != Description::Kind::record) return as_field(std::move(object), name);
    for (Description& member : std::exchange(object.members, {})) {
        if (!member.is_spread || member.kind != Description::Kind::record) {
            object.members.push_back(std::move(member));
            continue;
        }
        for (Description& inner : member.members) {
            inner.locate = [outer = member.locate, locate = inner.locate](void* record) {
                return locate(outer(record));
            };
            object.members.push_back(std::move(inner));
        }
    }
    return object;
}

std::vector<row::Field> fields_of(const row::Type& record) { return {record.fields().begin(), record.fields().end()}; }

struct Reading {
    ColumnDescription values;  // As a record, whose fields are the first of the schema.
    std::optional<ColumnDescription> keys;
    std::size_t key_field = 0;
};

class ReadObjects final : public detail::Logic {
public:
    explicit ReadObjects(Reading reading) : reading_(std::move(reading)) {}

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        const row::VectorPtr rows = row::RowColumn::in(in.values).vectors.front();
        const auto& [values, keys, key_field] = reading_;
        // They replace the input's columns, so that the core leaves out the rows that fail.
        in.values = values.make(in.size);
        in.keys = keys ? keys->make(in.size) : nullptr;
        char* const first_value = static_cast<char*>(values.objects(*in.values));
        char* const first_key = keys ? static_cast<char*>(keys->objects(*in.keys)) : nullptr;
        detail::each_row(in.size, out.failures, [&](std::size_t row) {
            read_object(values.type, "", *rows, row, first_value + row * values.type.size);
            if (keys)
                read_object(keys->type, keys->type.name, rows->child(key_field), row,
                            first_key + row * keys->type.size);
        });
    }

private:
    Reading reading_;
};

struct Writing {
    ColumnDescription values;
    std::optional<ColumnDescription> keys;  // If so, the values are records.
    row::Type value_type;
    row::Type type;
};

class WriteObjects final : public detail::Logic {
public:
    explicit WriteObjects(Writing writing) : writing_(std::move(writing)) {}

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        const auto convert = [&](const ColumnDescription& column, const row::Type& type, ColumnPtr& objects) {
            const char* const first = static_cast<const char*>(column.objects(*objects));
            Array<Part> parts(in.size);
            for (std::uint32_t row = 0; row < in.size; ++row) parts[row] = {first + row * column.type.size, row};
            return to_vector(column.type, type, parts, out.failures);
        };
        row::VectorPtr rows = convert(writing_.values, writing_.value_type, in.values);
        if (writing_.keys) {
            std::vector<row::VectorPtr> fields = rows->children();
            fields.insert(fields.begin(), convert(*writing_.keys, writing_.type.fields().front().type, in.keys));
            rows = row::make_record(writing_.type, in.size, std::move(fields));
        }
        std::ranges::sort(out.failures, {},
                          [](const Failure& failure) { return std::tie(failure.row, failure.reason); });
        out.failures.erase(std::ranges::unique(out.failures, {}, &Failure::row).begin(), out.failures.end());
        in.values = row::RowColumn::of(std::move(rows));
        in.keys = nullptr;
    }

private:
    Writing writing_;
};

row::Zone zone_of(const Format& format) {
    if (format.zone.empty()) return {};
    const std::optional<row::Zone> zone = row::Zone::named(format.zone);
    if (!zone) throw Error(fmt::format("there is no time zone \"{}\"; use a name such as Europe/Berlin", format.zone));
    return *zone;
}

/// The fields to decode: the value's, and then the key's unless it is one of them.
row::Type schema_of(Reading& reading, const Format& format) {
    std::vector<row::Field> fields = fields_of(type_of(reading.values.type, format));
    if (!reading.keys) return row::Type::record(std::move(fields));
    reading.keys->type.name = format.key;
    const row::Field key{format.key, type_of(reading.keys->type, format)};
    reading.key_field = std::ranges::find(fields, key.name, &row::Field::name) - fields.begin();
    if (reading.key_field == fields.size()) fields.push_back(key);
    if (fields[reading.key_field] != key)
        throw Error(fmt::format("the key and the value's field \"{}\" differ in type; give them the same", key.name));
    return row::Type::record(std::move(fields));
}

}  // namespace
}  // namespace keyline::io

namespace keyline::detail {

Link read_file(const std::shared_ptr<Plan>& plan, const std::string& address, const Format& format,
               std::optional<ColumnDescription> keys, ColumnDescription values) {
    if (keys && format.key.empty())
        throw Error(
            "the records of a file have no key of their own; name its field, as in {.key = \"id\"}, or use read<V>");
    if (!keys && !format.key.empty()) throw Error("the format names a key, so its type is needed; use read<K, V>");
    const format::Options options = io::options_of(format, address);
    const std::optional<row::Type> fixed = format::fixed_schema(options);
    values.type = io::as_record(std::move(values.type), fixed ? fixed->fields().front().name : "value");
    io::Reading reading{std::move(values), std::move(keys)};
    const row::Type schema = io::schema_of(reading, format);
    if (fixed && schema != *fixed)
        throw Error(fmt::format("the format {} gives {}, not {}; read it as std::string", options.type,
                                fixed->to_string(), schema.to_string()));

    const NodeId source =
        io::add_source(plan->edit(), {"read", {address}, options, {schema, schema, io::zone_of(format)}});
    Link link = Link{plan, source}.transform(
        {"read", [reading] { return std::make_unique<io::ReadObjects>(reading); }, reading.keys.has_value()});
    link.named = source;
    return link;
}

Link write_file(const Link& input, const std::string& address, const Format& format,
                std::optional<ColumnDescription> keys, ColumnDescription values) {
    if (format.key.empty())
        keys.reset();
    else if (!keys)
        throw Error(
            "the format names a key, but the stream has none that can be written; use key_by, and KEYLINE_FIELDS for a "
            "struct");
    if (keys || values.type.kind == Description::Kind::record)
        values.type = io::as_record(std::move(values.type), "value");
    const row::Type value_type = io::type_of(values.type);
    io::Writing writing{std::move(values), std::move(keys), value_type, value_type};
    if (writing.keys) {
        if (value_type.find(format.key))
            throw Error(
                fmt::format("the values already have a field \"{}\"; give the key another name, or none", format.key));
        std::vector<row::Field> fields = io::fields_of(value_type);
        fields.insert(fields.begin(), {format.key, io::type_of(writing.keys->type)});
        writing.type = row::Type::record(std::move(fields));
    }
    const Link rows = input.transform({"write", [writing] { return std::make_unique<io::WriteObjects>(writing); }});
    return rows.at(
        io::add_sink(input.plan->edit(), rows.node, {"write", address, io::options_of(format, address), writing.type}));
}

}  // namespace keyline::detail
