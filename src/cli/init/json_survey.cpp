#include "cli/init/json_survey.hpp"

#include "format/debezium/connect_schema.hpp"
#include "row/json_reader.hpp"

#include <algorithm>

namespace keyline::cli::init {
namespace {

using row::Kind;
using row::Type;

constexpr std::size_t most_key_fields = 3;

/// Some top-level fields of JSON objects, each as JSON. That of one which is null or missing is empty.
class RawFields {
public:
    RawFields(const Texts& texts, const std::vector<std::string>& names) {
        std::vector<row::Field> fields;
        fields.reserve(names.size());
        for (const std::string& name : names) fields.push_back({name, Type(Kind::json)});
        std::vector<row::JsonFault> faults;
        rows_ = row::JsonReader(Type::record(std::move(fields)), "", {}, row::Loss::refuse)
                    .read(texts, {}, nullptr, faults);
    }

    std::string_view at(std::size_t row, std::size_t field) const {
        return rows_->child(field).values<std::string_view>()[row];
    }

private:
    row::VectorPtr rows_;
};

/// JSON objects, read as Debezium's events.
struct ChangeEvents {
    explicit ChangeEvents(const Texts& objects)
        : wrappers(objects, {"schema", "payload"}), parts(payloads(objects), {"op", "before", "after"}) {
        for (std::size_t row = 0; row < objects.size(); ++row) {
            const std::string_view op = parts.at(row, 0);
            if (!wrappers.at(row, 0).empty()) schema = wrappers.at(row, 0);
            if (op.empty() && !wrappers.at(row, 0).empty() && wrappers.at(row, 1).empty()) continue;  // A tombstone.
            const std::string_view changed = parts.at(row, op == R"("d")" ? 1 : 2);
            if (op.size() == 3 && std::string_view("crud").find(op[1]) != op.npos && changed.starts_with('{')) {
                ops += op[1];
                rows.push_back(changed);
            } else if (op != R"("t")" && op != R"("m")") {
                ++strangers;
            }
            if (parts.at(row, 1).starts_with('{')) old_rows.push_back(parts.at(row, 1));
        }
    }

    Texts payloads(Texts objects) const {
        for (std::size_t row = 0; row < objects.size(); ++row) {
            if (wrappers.at(row, 1).starts_with('{')) objects[row] = wrappers.at(row, 1);
        }
        return objects;
    }

    /// Whether these fields are never null, and no two rows that exist at once agree in them.
    bool are_keyed_by(const std::vector<std::string>& names) const {
        const RawFields fields(rows, names);
        std::map<std::string, std::string_view> live;
        for (std::size_t row = 0; row < rows.size(); ++row) {
            std::string key;
            for (std::size_t field = 0; field < names.size(); ++field) {
                if (fields.at(row, field).empty()) return false;
                key.append(fields.at(row, field)) += ',';
            }
            const auto [found, is_new] = live.emplace(key, rows[row]);
            if (!is_new && (ops[row] == 'c' || ops[row] == 'r') && found->second != rows[row]) return false;
            found->second = rows[row];
            if (ops[row] == 'd') live.erase(found);
        }
        return true;
    }

    RawFields wrappers;
    RawFields parts;
    std::string_view schema;
    std::string ops;
    Texts rows;  // For each of `ops`, the new row or the one that is deleted.
    Texts old_rows;
    std::size_t strangers = 0;
};

/// `id`, or else the first columns, where tables mostly have their primary key. Empty if neither will do.
std::vector<std::string> likely_row_key(const ChangeEvents& events) {
    JsonTally tally;
    tally.add(events.rows);
    Draft scratch;
    const Type type = tally.conclude(scratch);
    if (type.find("id") && events.are_keyed_by({"id"})) return {"id"};
    std::vector<std::string> names;
    for (const row::Field& field : type.fields()) {
        if (names.size() == most_key_fields) break;
        names.push_back(field.name);
        if (events.are_keyed_by(names)) return names;
    }
    return {};
}

/// A schema tells which strings are decimals, and which numbers are times.
Type with_connect_types(const Type& rows, std::string_view schema, Draft& draft) {
    const format::Spelling event = format::read_connect_schema(schema, Type::record({{"after", rows}}));
    const std::vector<format::Spelling>& spellings = event.parts.front().parts;
    std::vector<row::Field> fields(rows.fields().begin(), rows.fields().end());
    for (std::size_t i = 0; i < spellings.size(); ++i) {
        const int digits = spellings[i].digits;
        if (spellings[i].form == format::Spelling::unscaled && digits >= 0 && digits <= row::most_decimal_digits) {
            fields[i].type = Type::decimal(row::most_decimal_digits, digits);
        } else if (spellings[i].form == format::Spelling::days) {
            fields[i].type = Type(Kind::date);
        } else if (spellings[i].form == format::Spelling::epoch && digits <= 6) {
            fields[i].type = Type(Kind::timestamp);
        } else {
            continue;
        }
        draft.field_notes.erase({fields[i].name});
    }
    return Type::record(std::move(fields));
}

}  // namespace

bool are_mostly_objects(const Texts& texts) { return 2 * json_objects(texts).size() > texts.size(); }

JsonSurvey::JsonSurvey(Draft& draft, const Texts& first, bool has_keys) : draft_(draft) {
    const ChangeEvents events(json_objects(first));
    if (events.rows.empty() || events.strangers != 0) return;
    if (!has_keys) draft.key = likely_row_key(events);
    if (!has_keys && draft.key.empty()) {
        draft.notes.emplace_back(
            "These look like Debezium's events. For their table, add `envelope: debezium` and its `key`, and let "
            "`schema` describe a row.");
        return;
    }
    draft.source.wrapping.envelope = io::Envelope::debezium;
    draft.source.wrapping.keyed_by_row = !has_keys;
    if (!events.schema.empty()) return;
    draft.notes.emplace_back(
        "The events have no schema, so a decimal may pass for a string, and a date or a time for an int.");
}

void JsonSurvey::add(const Texts& values) {
    const Texts objects = json_objects(values);
    if (draft_.source.wrapping.envelope == io::Envelope::none) return tally_.add(objects);
    const ChangeEvents events(objects);
    tally_.add(events.rows);
    tally_.add(events.old_rows);
    if (!events.schema.empty()) connect_schema_ = events.schema;
}

void JsonSurvey::conclude() {
    const Type type = tally_.conclude(draft_);
    if (type.fields().empty())
        throw Error(draft_.source.addresses.front() + ": no JSON object in it has a field to learn from");
    draft_.set_schema(connect_schema_.empty() ? type : with_connect_types(type, connect_schema_, draft_));
}

}  // namespace keyline::cli::init
