#include "io/envelope.hpp"

#include "format/debezium/json.hpp"
#include "row/column_builder.hpp"
#include "row/json_cast.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace keyline::io {
namespace {

using row::Kind;
using row::Type;
using row::Vector;
using row::VectorPtr;

/// Whether this is what Debezium puts for a large value that the database left out of its log.
bool is_placeholder(const Vector& values, std::size_t row) {
    constexpr std::string_view word = format::debezium_unavailable;
    if (values.is_null(row)) return false;
    const Kind kind = values.type().kind();
    if (kind == Kind::string || kind == Kind::bytes || kind == Kind::json) {
        const std::string_view text = values.values<std::string_view>()[row];
        return text == word || format::is_unavailable(text);  // An `hstore` comes as a string of JSON.
    }
    if (kind != Kind::list) return false;
    const row::ListRange list = values.values<row::ListRange>()[row];
    const Vector& elements = values.child(0);
    if (elements.type().kind() != Kind::integer) {
        if (list.size != 1) return false;
        const bool is_uuid = elements.type().kind() == Kind::string &&
                             elements.values<std::string_view>()[list.begin] == format::debezium_unavailable_uuid;
        const bool is_map = !elements.type().fields().empty();
        return is_uuid || is_placeholder(is_map ? elements.child(0) : elements, list.begin);
    }
    return std::ranges::equal(elements.values<std::int64_t>().subspan(list.begin, list.size), word);
}

/// `marked` are the fields that the format has found to be unavailable, as `Changes::unchanged`. It may be unset.
VectorPtr find_unchanged(const Vector& after, const Vector* marked) {
    const auto unchanged = std::make_shared<Vector>(Type(Kind::bytes), after.size());
    const std::size_t fields = after.type().fields().size();
    std::string flags(fields, '\0');
    for (std::size_t row = 0; row < after.size(); ++row) {
        const bool is_marked = marked != nullptr && !marked->is_null(row);
        bool any = false;
        for (std::size_t field = 0; field < fields; ++field) {
            const bool keeps = (is_marked && marked->values<std::string_view>()[row][field] != 0) ||
                               is_placeholder(after.child(field), row);
            flags[field] = keeps ? 1 : 0;
            any |= keeps;
        }
        if (any) {
            unchanged->values<std::string_view>()[row] = unchanged->arena().copy(flags);
        } else {
            unchanged->set_null(row);
        }
    }
    return unchanged;
}

/// Debezium gives a database's JSON as a string. Those that hold an object or an array are replaced by that.
VectorPtr open_documents(const VectorPtr& values) {
    Array<std::uint32_t> quoted;
    for (std::uint32_t row = 0; values->type().kind() == Kind::json && row < values->size(); ++row) {
        if (!values->is_null(row) && values->values<std::string_view>()[row].starts_with('"')) quoted.push_back(row);
    }
    if (quoted.empty()) return values;
    Failures ignored;
    const VectorPtr texts = row::from_json(*row::take(*values, quoted), Type(Kind::string), row::Loss::refuse, ignored);
    const VectorPtr documents = row::from_json(*texts, values->type(), row::Loss::refuse, ignored);
    Array<std::uint32_t> picks(values->size());
    std::iota(picks.begin(), picks.end(), 0);
    for (std::size_t i = 0; i < quoted.size(); ++i) {
        const std::string_view document = documents->is_null(i) ? "" : documents->values<std::string_view>()[i];
        if (document.starts_with('{') || document.starts_with('[')) picks[quoted[i]] = values->size() + i;
    }
    return row::take(*row::concatenate(std::array{values, documents}), picks);
}

VectorPtr with_open_documents(const VectorPtr& rows) {
    const auto opened = std::make_shared<Vector>(rows->type(), rows->size());
    for (const VectorPtr& field : rows->children()) opened->children().push_back(open_documents(field));
    if (rows->may_have_nulls()) opened->set_nulls(rows->nulls());
    return opened;
}

const VectorPtr& field_of(const Vector& records, std::string_view name) {
    return records.children()[*records.type().find(name)];
}

Operation debezium_operation(const Vector& ops, const Vector& after, std::uint32_t row, Failures& failures) {
    const std::string_view op = ops.values<std::string_view>()[row];
    if (op == "d") return Operation::remove;
    if (op == "t") return Operation::clear;
    if (op == "m") return Operation::nothing;
    if (op == "c" || op == "r" || op == "u") {
        if (!after.is_null(row)) return Operation::upsert;
        failures.push_back({row, fmt::format("this Debezium event has the `op` \"{}\", but no row in `after`", op)});
    } else if (ops.is_null(row)) {
        failures.push_back(
            {row,
             "this is no Debezium event, as it has no `op`; if the values are plain rows, use `envelope: upsert`"});
    } else {
        failures.push_back(
            {row, fmt::format("a Debezium event's `op` is c, r, u, d, t or m, not \"{}\"", row::excerpt(op))});
    }
    return Operation::nothing;
}

VectorPtr as_values(const Changes& changes) {
    const Type type = Type::record({{"operation", Type(Kind::integer)},
                                    {"after", changes.after->type()},
                                    {"before", changes.before->type()},
                                    {"unchanged", changes.unchanged->type()}});
    return row::make_record(type, changes.after->size(),
                            {changes.operations, changes.after, changes.before, changes.unchanged});
}

}  // namespace

Changes Changes::in(const Vector& values) {
    const std::vector<VectorPtr>& fields = values.children();
    return {fields[0], fields[1], fields[2], fields[3]};
}

format::Schema envelope_schema(const format::Schema& rows, const Wrapping& wrapping) {
    if (wrapping.envelope != Envelope::debezium) return rows;
    if (rows.declared.kind() != Kind::record) throw Error("the rows of a Debezium table are records with fields");
    std::vector<row::Field> fields{{"after", rows.declared}, {"op", Type(Kind::string)}};
    if (wrapping.keyed_by_row) fields.insert(fields.begin(), {"before", rows.declared});
    const Type event = Type::record(std::move(fields));
    return {event, event, rows.zone, format::Dialect::debezium_event};
}

VectorPtr open_envelope(const VectorPtr& decoded, const Wrapping& wrapping, Failures& failures) {
    if (wrapping.envelope == Envelope::none) return decoded;
    const std::size_t size = decoded->size();
    const auto operations = std::make_shared<Vector>(Type(Kind::integer), size);
    const VectorPtr nothing = row::all_null(Type(), size);
    Changes changes{operations, decoded, nothing, nothing};
    const Vector* ops = nullptr;
    if (wrapping.envelope == Envelope::debezium) {
        ops = field_of(*decoded, "op").get();
        changes.after = with_open_documents(field_of(*decoded, "after"));
        if (wrapping.keyed_by_row) changes.before = with_open_documents(field_of(*decoded, "before"));
        const bool is_marked = decoded->type().find("unchanged").has_value();
        changes.unchanged = find_unchanged(*changes.after, is_marked ? field_of(*decoded, "unchanged").get() : nullptr);
    }
    for (std::uint32_t row = 0; row < size; ++row) {
        const Operation operation = decoded->is_null(row) ? Operation::tombstone
                                    : ops == nullptr      ? Operation::upsert
                                                          : debezium_operation(*ops, *changes.after, row, failures);
        operations->values<std::int64_t>()[row] = static_cast<std::int64_t>(operation);
    }
    return as_values(changes);
}

Type change_type(const Type& rows) {
    return Type::record({{"op", Type(Kind::string)}, {"before", rows}, {"after", rows}});
}

VectorPtr as_changes(const VectorPtr& values) {
    const std::size_t size = values->size();
    const auto ops = std::make_shared<Vector>(Type(Kind::string), size);
    for (std::size_t row = 0; row < size; ++row)
        ops->values<std::string_view>()[row] = values->is_null(row) ? "d" : "c";
    return row::make_record(change_type(values->type()), size, {ops, row::all_null(values->type(), size), values});
}

Type envelope_type(const Type& rows, Envelope envelope) {
    if (envelope != Envelope::debezium) return rows;
    return Type::record({{"before", rows}, {"after", rows}, {"op", Type(Kind::string)}});
}

VectorPtr seal_envelope(const VectorPtr& values, Envelope envelope) {
    if (envelope == Envelope::none) return values;
    const VectorPtr& after = field_of(*values, "after");
    if (envelope == Envelope::upsert) return after;
    return row::make_record(envelope_type(after->type(), envelope), values->size(),
                            {field_of(*values, "before"), after, field_of(*values, "op")});
}

}  // namespace keyline::io
