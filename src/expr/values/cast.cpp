#include "expr/values/cast.hpp"

#include "expr/values/cast_kernel.hpp"
#include "row/number_text.hpp"
#include "row/type_text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::expr {
namespace {

constexpr int int_digits = 19;
constexpr int small_int_digits = 10;

/// Each kind of number converts to those with a greater rank. What is no number has none.
int rank_of(Kind kind) {
    switch (kind) {
        case Kind::integer: return 1;
        case Kind::decimal: return 2;
        case Kind::floating: return 3;
        default: return 0;
    }
}

Type as_decimal(const Type& type) { return type.kind() == Kind::decimal ? type : Type::decimal(int_digits, 0); }

Type common_decimal(const Type& a, const Type& b) {
    const int scale = std::max(a.scale(), b.scale());
    const int whole = std::max(a.precision() - a.scale(), b.precision() - b.scale());
    return Type::decimal(std::min(whole + scale, row::most_decimal_digits), scale);
}

std::optional<Type> common_record(const Type& a, const Type& b) {
    if (a.fields().size() != b.fields().size()) return std::nullopt;
    std::vector<row::Field> fields;
    for (const row::Field& field : a.fields()) {
        const auto other = find_field(b, field.name);
        const auto type = other ? common_type(field.type, b.fields()[*other].type) : std::nullopt;
        if (!type) return std::nullopt;
        fields.push_back({field.name, *type});
    }
    return Type::record(std::move(fields));
}

std::string cast_help(const Type& from, const Type& to) {
    if (rank_of(from.kind()) != 0 && to.kind() == Kind::timestamp) return "name the unit, as in `timestamp(ms)`";
    if (from.kind() == Kind::timestamp && rank_of(to.kind()) != 0) return "use `epoch` or `epoch_ms`";
    return from.kind() == Kind::interval ? "`epoch` gives its seconds" : "";
}

}  // namespace

bool widens(const Type& from, const Type& to) {
    if (from.kind() == Kind::null || from == to) return true;
    if (to.kind() == Kind::decimal && from.kind() == Kind::decimal) return from.scale() <= to.scale();
    if (rank_of(from.kind()) != 0) return rank_of(from.kind()) < rank_of(to.kind());
    if (from.kind() == Kind::date) return to.kind() == Kind::timestamp;
    if (from.kind() == Kind::json) return to.kind() == Kind::string;
    if (from.kind() != to.kind()) return false;
    if (from.kind() == Kind::list) return widens(from.element(), to.element());
    return from.fields().size() == to.fields().size() &&
           std::all_of(to.fields().begin(), to.fields().end(), [&](const row::Field& field) {
               const auto source = find_field(from, field.name);
               return source && widens(from.fields()[*source].type, field.type);
           });
}

std::optional<Type> common_type(const Type& a, const Type& b) {
    if (a == b || b.kind() == Kind::null) return a;
    if (a.kind() == Kind::null) return b;
    const auto are = [&](Kind x, Kind y) {
        return (a.kind() == x && b.kind() == y) || (a.kind() == y && b.kind() == x);
    };
    if (are(Kind::boolean, Kind::integer)) return Type(Kind::integer);
    if (are(Kind::date, Kind::timestamp)) return Type(Kind::timestamp);
    if (are(Kind::record, Kind::record)) return common_record(a, b);
    if (are(Kind::list, Kind::list)) {
        const auto element = common_type(a.element(), b.element());
        return element ? Type::list(*element) : element;
    }
    if (rank_of(a.kind()) == 0 || rank_of(b.kind()) == 0) return std::nullopt;
    if (a.kind() == Kind::floating || b.kind() == Kind::floating) return Type(Kind::floating);
    return common_decimal(as_decimal(a), as_decimal(b));
}

std::optional<Type> common_type(std::span<const Node* const> nodes) {
    const auto is_decimal = [](const Node* node) { return node->kind() == Kind::decimal; };
    const bool has_decimal = std::any_of(nodes.begin(), nodes.end(), is_decimal);
    std::optional<Type> common = Type();
    bool has_literal = false;
    for (const Node* node : nodes) {
        has_literal |= node->untyped;
        if (node->untyped) continue;
        common =
            common_type(*common, has_decimal && node->kind() == Kind::integer ? decimal_type_of(*node) : node->type());
        if (!common) return common;
    }
    return has_literal && common->kind() == Kind::null ? Type(Kind::string) : common;
}

Type decimal_type_of(const Node& node) {
    // DuckDB's small literals are 32 bits wide, which decides the precision of `price * 2`.
    const bool is_small = node.kind() == Kind::integer && node.is_constant() &&
                          node.value<Int>() == static_cast<std::int32_t>(node.value<Int>());
    return is_small ? Type::decimal(small_int_digits, 0) : as_decimal(node.type());
}

bool converts(const Node& node, const Type& type) { return node.untyped || widens(node.type(), type); }

Node convert(Node node, const Type& type) {
    const bool was_constant = node.is_constant();
    const Place place = node.place;
    node = cast(std::move(node), type.spelling().empty() ? type : Type(type.kind()), false, place);
    if (!was_constant || node.is_constant()) return node;
    Failures failures;
    evaluate(node, {.size = 1}, failures);
    refuse(place, failures.front().reason,
           type.kind() == Kind::json ? "`->>` gives a string to compare with, where `->` gives json" : "");
}

Node cast(Node node, const Type& type, bool or_null, Place place) {
    node.untyped = false;
    if (node.type() == type) return node;
    std::optional<Kernel> kernel = cast_kernel(node.type(), type, or_null);
    if (!kernel) {
        refuse(place, fmt::format("{} cannot be cast to {}", node.type().to_string(), type.to_string()),
               cast_help(node.type(), type));
    }
    const std::string name = fmt::format("{}<{}>", or_null ? "try_cast" : "cast", row::spell_type(type));
    return then(std::move(node), {name, type, std::move(*kernel)});
}

std::optional<std::size_t> find_field(const Type& record, std::string_view name) {
    std::optional<std::size_t> found = record.find(name);
    if (found) return found;
    for (std::size_t field = 0; field < record.fields().size(); ++field) {
        if (!row::equal_ignoring_case(record.fields()[field].name, name)) continue;
        if (found) return std::nullopt;
        found = field;
    }
    return found;
}

}  // namespace keyline::expr
