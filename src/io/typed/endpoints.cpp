#include "io/typed/endpoints.hpp"

#include "io/faults.hpp"
#include "io/registry/registry.hpp"
#include "row/column.hpp"

#include <keyline/detail/typed/loops.hpp>

#include <fmt/core.h>

#include <utility>

namespace keyline::io {
namespace {

using detail::Spelling;

format::Options options_of(const Format& format, const std::string& address) {
    format::Options options = format::options_for_path(address);
    if (!format.type.empty() && format.type != options.type) options = {.type = format.type};
    if (format.separator) options.separator = format.separator;
    options.header = format.header;
    options.nulls = format.nulls;
    options.decimal_mark = format.decimal_mark;
    options.encoding = format.encoding;
    options.pattern = format.pattern;
    options.decimals = format.decimals;
    options.schema_file = format.schema_file;
    options.codec = format.codec;
    options.proto_file = format.proto_file;
    options.message = format.message;
    if (!format.registry.empty()) options.registry = registry_at(format.registry);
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

row::Zone zone_of(const Format& format) {
    if (format.zone.empty()) return {};
    const std::optional<row::Zone> zone = row::Zone::named(format.zone);
    if (!zone) throw Error(fmt::format("there is no time zone \"{}\"; use a name such as Europe/Berlin", format.zone));
    return *zone;
}

const std::string& checked(const detail::Address& place) {
    if (place.is_typed && !connector::kafka::Topic::is_address(place.address)) {
        throw Error("the address of a topic is kafka://HOST:PORT/TOPIC");
    }
    if ((!place.token.empty() || !place.durable) && !place.address.starts_with("http://"))
        throw Error("`token` and `durable` are only for an http:// address");
    if (place.idle && place.idle->count() < 0) throw Error("`idle` cannot be less than 0");
    return place.address;
}

bool is_timed_by_arrival(const detail::Address& place) { return is_socket(place.address) && !place.idle; }

bool has_messages(const std::string& address, const Spelling& spelling) {
    return spelling.keys || !topic_of(address).empty();
}

/// Neither the end of a topic's name nor the tabs of keyed lines say how values are spelled.
format::Options value_options(const std::string& address, const Spelling& spelling) {
    return options_of(spelling.values, has_messages(address, spelling) ? "" : address);
}

Wrapping wrapping_of(const Spelling& spelling) {
    Wrapping wrapping{.key_separator = spelling.key_separator};
    if (spelling.envelope)
        wrapping.envelope = spelling.envelope == keyline::Envelope::upsert ? Envelope::upsert : Envelope::debezium;
    if (spelling.keys && !spelling.keys->type.empty()) wrapping.key_format = options_of(*spelling.keys, "");
    return wrapping;
}

/// Adds the key's field to the schema, unless it is one of the value's, and gives its number.
std::size_t add_key_field(row::Type& schema, const row::Field& key) {
    std::vector<row::Field> fields = fields_of(schema);
    const std::size_t number = schema.find(key.name).value_or(fields.size());
    if (number == fields.size()) fields.push_back(key);
    if (fields[number] != key)
        throw Error(fmt::format("the key and the value's field \"{}\" differ in type; give them the same", key.name));
    schema = row::Type::record(std::move(fields));
    return number;
}

}  // namespace

Array<Part> ObjectsIn::parts(std::size_t rows) const {
    Array<Part> parts(rows);
    for (std::uint32_t row = 0; row < rows; ++row) parts[row] = {(*this)[row], row};
    return parts;
}

Reading::Reading(const detail::Address& place, const Spelling& spelling, std::optional<ColumnDescription> key_column,
                 ColumnDescription value_column)
    : source{.name = "read",
             .addresses = {place.address},
             .format = value_options(place.address, spelling),
             .wrapping = wrapping_of(spelling),
             .with_times = place.max_delay || is_timed_by_arrival(place),
             .properties = place.properties,
             .range = {place.start.time_since_epoch().count(), place.ends},
             .idle = place.idle ? std::optional(place.idle->count()) : std::nullopt,
             .claims_total_order = !place.is_typed && !spelling.envelope,
             .follows = place.follow,
             .is_timed_by_arrival = is_timed_by_arrival(place),
             .is_open = place.open,
             .token = place.token,
             .is_durable = place.durable},
      max_delay(source.is_timed_by_arrival ? std::optional(Duration::zero()) : place.max_delay),
      values(std::move(value_column)),
      keys(std::move(key_column)) {
    const std::string& address = checked(place);
    const Format& format = spelling.values;
    const bool are_messages = has_messages(address, spelling);
    const bool has_key_field = !format.key.empty();
    if (keys && !has_key_field && !are_messages) {
        throw Error(
            "the records of a file have no key of their own; name its field, as in {.key = \"id\"}, give a "
            "key_format and a value_format, or use read<V>");
    }
    if (!keys && has_key_field) throw Error("the format names a key, so its type is needed; use read<K, V>");
    if (spelling.keys && has_key_field) throw Error("the keys come from a field or have a key_format, but not both");

    const std::optional<row::Type> fixed = are_messages ? std::nullopt : format::fixed_schema(source.format);
    if (!are_messages || has_key_field || values.type.kind == Description::Kind::record) {
        values.type = as_record(std::move(values.type), fixed ? fixed->fields().front().name : "value");
    }
    row::Type schema = type_of(values.type, format);
    Wrapping& wrapping = source.wrapping;
    if (has_key_field) {
        keys->type.name = format.key;
        key_field = add_key_field(schema, {format.key, type_of(keys->type, format)});
        wrapping.keyed_by_row = true;
    } else if (keys) {
        keys->type.name = "key";
        wrapping.key_type = type_of(keys->type, spelling.keys.value_or(format));
        if (!wrapping.key_format)
            wrapping.key_format = implied_key_format(wrapping.key_type, source.format, topic_of(address));
    }
    if (fixed && schema != *fixed) {
        throw Error(fmt::format("the format {} gives {}, not {}; read it as std::string", source.format.type,
                                fixed->to_string(), schema.to_string()));
    }
    source.schema = {schema, schema, zone_of(format)};
}

void Reading::make_objects(Records& in, Failures& failures) const {
    const row::VectorPtr rows = row::RowColumn::in(in.values).vectors.front();
    row::VectorPtr key_rows;
    if (keys) key_rows = key_field ? rows->children()[*key_field] : row::RowColumn::in(in.keys).vectors.front();
    // They replace the input's columns, so that the core leaves out the rows that fail.
    in.values = values.make(in.size);
    in.keys = keys ? keys->make(in.size) : nullptr;
    const ObjectsIn value_objects(values, *in.values);
    const ObjectsIn key_objects = keys ? ObjectsIn(*keys, *in.keys) : ObjectsIn();
    detail::each_row(in.size, failures, [&](std::size_t row) {
        read_object(values.type, "value", *rows, row, value_objects[row]);
        if (keys) read_object(keys->type, keys->type.name, *key_rows, row, key_objects[row]);
    });
}

detail::Link Reading::timed(const detail::Link& records) const {
    return max_delay ? records.watermark(max_delay) : records;
}

Writing::Writing(const detail::Address& place, const Spelling& spelling, std::optional<ColumnDescription> keys,
                 Description values)
    : sink_{.name = "write",
            .address = checked(place),
            .format = value_options(place.address, spelling),
            .wrapping = wrapping_of(spelling),
            .properties = place.properties},
      values_(std::move(values)),
      keys_(std::move(keys)),
      has_key_field_(!spelling.values.key.empty()) {
    const std::string& key_name = spelling.values.key;
    if (place.start != Topic::earliest || place.ends || place.max_delay || place.idle) {
        throw Error("a topic that is written takes only an address and properties");
    }
    if (place.follow || place.open) throw Error("`follow` and `open` are only for reading");
    if ((has_key_field_ || spelling.keys) && !keys_) {
        throw Error(
            "the format names a key, but the stream has none that can be written; use key_by, and KEYLINE_FIELDS for a "
            "struct");
    }
    if (has_key_field_ || values_.kind == Description::Kind::record) values_ = as_record(std::move(values_), "value");
    sink_.type = value_type_ = type_of(values_);
    if (has_key_field_) {
        if (value_type_.find(key_name)) {
            throw Error(
                fmt::format("the values already have a field \"{}\"; give the key another name, or none", key_name));
        }
        std::vector<row::Field> fields = fields_of(value_type_);
        fields.insert(fields.begin(), {key_name, type_of(keys_->type)});
        sink_.type = row::Type::record(std::move(fields));
    }
    if (!keys_ || !has_messages(place.address, spelling)) return;
    Wrapping& wrapping = sink_.wrapping;
    wrapping.key_type = type_of(keys_->type);
    if (!wrapping.key_format) wrapping.key_format = implied_key_format(wrapping.key_type);
}

row::VectorPtr Writing::rows(std::span<const Part> values, const Records& records, Failures& failures) const {
    row::VectorPtr plain = to_vector(values_, value_type_, values, failures);
    if (!has_key_field_) return plain;
    Array<Part> keys = ObjectsIn(*keys_, *records.keys).parts(values.size());
    for (std::size_t row = 0; row < keys.size(); ++row) {
        if (values[row].object == nullptr) keys[row].object = nullptr;
    }
    const auto keyed = std::make_shared<row::Vector>(sink_.type, values.size());
    keyed->children() = plain->children();
    keyed->children().insert(keyed->children().begin(),
                             to_vector(keys_->type, sink_.type.fields().front().type, keys, failures));
    if (plain->may_have_nulls()) keyed->set_nulls(plain->nulls());
    return keyed;
}

void Writing::hand_over(row::VectorPtr rows, Records& records, Failures& failures) const {
    const Wrapping& wrapping = sink_.wrapping;
    // They replace the input's columns, so that the core leaves out the rows that fail.
    records.values = row::RowColumn::of(std::move(rows));
    records.keys = !wrapping.key_format
                       ? nullptr
                       : row::RowColumn::of(to_vector(keys_->type, wrapping.key_type,
                                                      ObjectsIn(*keys_, *records.keys).parts(records.size), failures));
    keep_first_faults(failures, &Failure::row);
}

detail::Link Writing::add(const detail::Link& input, detail::Factory<detail::Logic> make) const {
    const detail::Link rows = input.transform({"write", std::move(make)}).as_preparation();
    return rows.at(add_sink(input.plan->edit(), rows.node, sink_));
}

}  // namespace keyline::io
