#include "format/debezium/connect_schema.hpp"

#include "row/field_finder.hpp"
#include "row/json_reader.hpp"

#include <array>

namespace keyline::format {
namespace {

using row::Kind;
using row::Type;

struct NamedSpelling {
    std::string_view name;
    Spelling::Form form;
    int digits = 0;
};

constexpr NamedSpelling named_spellings[] = {
    {"org.apache.kafka.connect.data.Decimal", Spelling::unscaled},
    {"org.apache.kafka.connect.data.Date", Spelling::days},
    {"org.apache.kafka.connect.data.Timestamp", Spelling::epoch, 3},
    {"io.debezium.time.Date", Spelling::days},
    {"io.debezium.time.Timestamp", Spelling::local_epoch, 3},
    {"io.debezium.time.MicroTimestamp", Spelling::local_epoch, 6},
    {"io.debezium.time.NanoTimestamp", Spelling::local_epoch, 9},
};

/// One level of a schema, with those within it as JSON.
class Level {
public:
    explicit Level(std::string_view json) {
        const Type text(Kind::string);
        const Type type = Type::record({{"type", text},
                                        {"name", text},
                                        {"field", text},
                                        {"items", Type(Kind::json)},
                                        {"fields", Type::list(Type(Kind::json))},
                                        {"parameters", Type::record({{"scale", Type(Kind::integer)}})}});
        std::vector<row::JsonFault> faults;
        entries_ = row::JsonReader(type, "", {}, row::Loss::refuse).read(std::array{json}, {}, nullptr, faults);
    }

    std::string_view text(std::string_view name) const { return entry(name).values<std::string_view>().front(); }
    std::span<const std::string_view> fields() const { return entry("fields").child(0).values<std::string_view>(); }
    std::optional<int> scale() const {
        constexpr std::int64_t most = 1 << 20;
        const row::Vector& scales = entry("parameters").child(0);
        const std::int64_t scale = scales.values<std::int64_t>().front();
        return scales.is_null(0) || scale < -most || scale > most ? std::nullopt : std::optional<int>(scale);
    }

private:
    const row::Vector& entry(std::string_view name) const { return entries_->child(*entries_->type().find(name)); }

    row::VectorPtr entries_;
};

Spelling spelling_of(const Level& level, const Type& declared) {
    Spelling spelling{level.text("type") == "string" ? Spelling::text : Spelling::unknown};
    for (const auto& [name, form, digits] : named_spellings) {
        const std::optional<int> known = form == Spelling::unscaled ? level.scale() : digits;
        if (name == level.text("name") && known) spelling = {form, *known};
    }
    if (declared.kind() == Kind::list) spelling.parts = {read_connect_schema(level.text("items"), declared.element())};
    if (declared.kind() != Kind::record) return spelling;

    spelling.parts.resize(declared.fields().size());
    const row::FieldFinder finder(declared);
    for (const bool exact : {false, true}) {
        for (const std::string_view json : level.fields()) {
            const Level field(json);
            const auto match = finder.find(field.text("field"));
            if (!match || match->exact != exact) continue;
            spelling.parts[match->field] = spelling_of(field, declared.fields()[match->field].type);
        }
    }
    return spelling;
}

}  // namespace

Spelling read_connect_schema(std::string_view json, const Type& declared) { return spelling_of(Level(json), declared); }

}  // namespace keyline::format
