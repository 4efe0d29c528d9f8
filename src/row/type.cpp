#include "row/type.hpp"

#include "base/names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::row {

struct Type::Parts {
    std::vector<Field> fields;  // A list has one, with no name.
    std::string spelling;
};

Type Type::decimal(int precision, int scale) {
    KEYLINE_CHECK(precision >= 1 && precision <= most_decimal_digits && scale >= 0 && scale <= precision);
    Type type(Kind::decimal);
    type.precision_ = static_cast<std::uint8_t>(precision);
    type.scale_ = static_cast<std::uint8_t>(scale);
    return type;
}

Type Type::list(Type element) {
    Type type = record({{"", std::move(element)}});
    type.kind_ = Kind::list;
    return type;
}

Type Type::record(std::vector<Field> fields) {
    Type type(Kind::record);
    type.parts_ = std::make_shared<Parts>(Parts{.fields = std::move(fields)});
    return type;
}

Type Type::spelled(Kind kind, std::string spelling) {
    Type type(kind);
    type.parts_ = std::make_shared<Parts>(Parts{.spelling = std::move(spelling)});
    return type;
}

std::string_view Type::spelling() const { return parts_ ? parts_->spelling : std::string_view{}; }

const Type& Type::element() const {
    KEYLINE_CHECK(kind_ == Kind::list);
    return parts_->fields.front().type;
}

std::span<const Field> Type::fields() const {
    return kind_ == Kind::record && parts_ ? parts_->fields : std::span<const Field>{};
}

std::optional<std::size_t> Type::find(std::string_view name) const {
    const auto all = fields();
    const auto found = std::find_if(all.begin(), all.end(), [&](const Field& field) { return field.name == name; });
    if (found == all.end()) return std::nullopt;
    return found - all.begin();
}

std::string Type::to_string() const {
    switch (kind_) {
        case Kind::null: return "null";
        case Kind::boolean: return "bool";
        case Kind::integer: return "int";
        case Kind::floating: return "float";
        case Kind::decimal: return fmt::format("decimal({},{})", precision(), scale());
        case Kind::string: return "string";
        case Kind::bytes: return "bytes";
        case Kind::json: return "json";
        case Kind::date: return "date";
        case Kind::timestamp: return "timestamp";
        case Kind::interval: return "interval";
        case Kind::list: return fmt::format("[{}]", element().to_string());
        case Kind::record: break;
    }
    std::string text;
    for (const Field& field : fields()) {
        text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", field.name, field.type.to_string());
    }
    return fmt::format("{{{}}}", text);
}

bool operator==(const Type& a, const Type& b) {
    if (a.kind_ != b.kind_ || a.precision_ != b.precision_ || a.scale_ != b.scale_) return false;
    if (a.kind_ == Kind::list) return a.element() == b.element();
    return std::equal(a.fields().begin(), a.fields().end(), b.fields().begin(), b.fields().end());
}

}  // namespace keyline::row
