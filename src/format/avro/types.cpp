#include "format/avro/schema.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::format::avro {
namespace {

using row::Kind;
using row::Type;

class TypeFinder {
public:
    Type type_of(const Node& node) {
        binary::count_place(places_, open_.size());
        if (node.logical == Logical::decimal) {
            return Type::decimal(std::min(node.precision, row::most_decimal_digits),
                                 std::min(node.scale, row::most_decimal_digits));
        }
        // Neither a decimal whose scale varies nor a value that is always null has a type of its own.
        if (node.logical == Logical::scaled_decimal || node.form == Form::null) return Type(Kind::string);
        if (node.is_scalar()) return Type(kind_of(node));
        if (node.form == Form::choice) return common_type(node);
        if (node.form == Form::map || std::ranges::find(open_, &node) != open_.end()) return Type(Kind::json);

        open_.push_back(&node);
        std::vector<row::Field> fields;
        fields.reserve(node.fields.size());
        for (const Field& field : node.fields) fields.push_back({field.name, type_of(*field.type)});
        Type type = node.form == Form::array ? Type::list(type_of(*node.element)) : Type::record(std::move(fields));
        open_.pop_back();
        return type;
    }

private:
    Type common_type(const Node& choice) {
        std::optional<Type> common;
        for (const Node* const branch : choice.branches) {
            if (branch->form == Form::null) continue;
            const Type type = type_of(*branch);
            if (common && *common != type) return Type(Kind::json);
            common = type;
        }
        return common.value_or(Type(Kind::string));
    }

    std::vector<const Node*> open_;
    std::size_t places_ = 0;
};

class SchemaWriter {
public:
    std::string plain(const Type& type, const std::string& name, const std::string& path) {
        switch (type.kind()) {
            case Kind::null: return R"("null")";
            case Kind::boolean: return R"("boolean")";
            case Kind::integer: return R"("long")";
            case Kind::floating: return R"("double")";
            case Kind::string: return R"("string")";
            case Kind::bytes: return R"("bytes")";
            case Kind::json: return R"({"type":"string","logicalType":"json"})";
            case Kind::date: return R"({"type":"int","logicalType":"date"})";
            case Kind::timestamp: return R"({"type":"long","logicalType":"timestamp-micros"})";
            case Kind::decimal:
                return fmt::format(R"({{"type":"bytes","logicalType":"decimal","precision":{},"scale":{}}})",
                                   type.precision(), type.scale());
            case Kind::list:
                return fmt::format(R"({{"type":"array","items":{}}})", nullable(type.element(), name, path + "[]"));
            case Kind::record: return record(type, name, path);
            case Kind::interval: break;
        }
        throw Error(fmt::format("{} is an interval, which Avro cannot hold; cast it", binary::subject_of(path)));
    }

private:
    std::string nullable(const Type& type, const std::string& name, const std::string& path) {
        return type.kind() == Kind::null ? R"("null")" : fmt::format(R"(["null",{}])", plain(type, name, path));
    }

    std::string record(const Type& type, std::string name, const std::string& path) {
        while (std::ranges::find(names_, name) != names_.end()) name += '_';
        names_.push_back(name);
        std::string fields;
        for (const row::Field& field : type.fields()) {
            const std::string field_path = binary::path_to(path, field.name);
            if (!binary::is_identifier(field.name)) {
                throw Error(fmt::format("Avro allows no field named \"{}\"; rename it, using letters, digits and `_`",
                                        field_path));
            }
            fields += fmt::format(R"({}{{"name":"{}","type":{},"default":null}})", fields.empty() ? "" : ",",
                                  field.name, nullable(field.type, name + '_' + field.name, field_path));
        }
        return fmt::format(R"({{"type":"record","name":"{}","fields":[{}]}})", name, fields);
    }

    std::vector<std::string> names_;
};

}  // namespace

Kind kind_of(const Node& scalar) {
    switch (scalar.logical) {
        case Logical::decimal:
        case Logical::scaled_decimal: return Kind::decimal;
        case Logical::date: return Kind::date;
        case Logical::timestamp:
        case Logical::local_timestamp: return Kind::timestamp;
        case Logical::uuid: return Kind::string;
        case Logical::json: return Kind::json;
        case Logical::none: break;
    }
    switch (scalar.form) {
        case Form::null: return Kind::null;
        case Form::boolean: return Kind::boolean;
        case Form::int32:
        case Form::int64: return Kind::integer;
        case Form::float32:
        case Form::float64: return Kind::floating;
        case Form::bytes:
        case Form::fixed: return Kind::bytes;
        default: return Kind::string;
    }
}

Type type_of(const Node& node) { return TypeFinder().type_of(node); }

Type Schema::type() const { return type_of(*root_); }

std::string schema_for(const Type& type, const std::string& name) { return SchemaWriter().plain(type, name, ""); }

}  // namespace keyline::format::avro
