#include "job/join/key_match.hpp"

#include "expr/values/cast.hpp"
#include "job/flow/vectors.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

using row::Kind;
using row::Type;
using row::VectorPtr;

bool is_record(const Type& type) { return type.kind() == Kind::record; }

/// Whether `type` is a record that only wraps what `other` has bare.
bool wraps(const Type& type, const Type& other) { return type.fields().size() == 1 && other.fields().size() != 1; }

/// For each field of `own`, the place of its counterpart in a record of as many fields.
std::vector<std::size_t> counterparts(const Type& own, const Type& other) {
    std::vector<std::size_t> by_place;
    std::vector<std::size_t> by_name;
    for (const row::Field& field : own.fields()) {
        by_place.push_back(by_place.size());
        if (const auto place = other.find(field.name)) by_name.push_back(*place);
    }
    return by_name.size() == by_place.size() ? by_name : by_place;
}

std::optional<Type> shared_type(const Type& own, const Type& other) {
    if (own == other) return own;
    if (wraps(other, own)) return shared_type(own, other.fields().front().type);
    if (!is_record(own) && !is_record(other)) {
        const bool is_plain = own.kind() != Kind::list && own.kind() != Kind::null && other.kind() != Kind::null;
        return is_plain ? expr::common_type(own, other) : std::nullopt;
    }
    if (!wraps(own, other) && own.fields().size() != other.fields().size()) return std::nullopt;
    std::vector<row::Field> fields;
    for (const std::size_t place : counterparts(own, other)) {
        const row::Field& field = own.fields()[fields.size()];
        const auto type = shared_type(field.type, wraps(own, other) ? other : other.fields()[place].type);
        if (!type) return std::nullopt;
        fields.push_back({field.name, *type});
    }
    return Type::record(std::move(fields));
}

void tag_nulls(const row::Vector& keys, Array<std::uint8_t>& tags) {
    static_assert(PackedRows::matches_nothing == 1);
    const auto nulls = keys.nulls();
    for (std::size_t row = 0; row < nulls.size(); ++row) tags[row] |= nulls[row];
    if (!is_record(keys.type())) return;
    for (const VectorPtr& field : keys.children()) tag_nulls(*field, tags);
}

}  // namespace

Type shared_key_type(const Type& own, const Type& other, const YamlNode& where, const std::string& help) {
    if (const auto shared = shared_type(own, other)) return *shared;
    where.refuse(
        fmt::format("a key that is {} cannot be compared with one that is {}", own.to_string(), other.to_string()),
        help);
}

KeyConversion::KeyConversion(const Type& from, Type to) : to_(std::move(to)), changes_(from != to_) {
    if (!changes_) return;
    if (wraps(to_, from)) {
        parts_.emplace_back(from, to_.fields().front().type);
    } else if (wraps(from, to_)) {
        places_ = {0};
        parts_.emplace_back(from.fields().front().type, to_);
    } else if (is_record(from)) {
        places_ = counterparts(to_, from);
        for (const std::size_t place : places_) {
            parts_.emplace_back(from.fields()[place].type, to_.fields()[parts_.size()].type);
        }
    } else {
        // A cast rounds, so a value is equal to its result only if that casts back to it.
        const std::string cast = fmt::format("try_cast($value as {})", to_.to_string());
        cast_.emplace(fmt::format("case when try_cast({0} as {1}) = $value then {0} end", cast, from.to_string()),
                      expr::Scope{{"value", from}});
    }
}

VectorPtr KeyConversion::operator()(const VectorPtr& keys) const {
    if (!changes_) return keys;
    if (Failures none; cast_) return cast_->evaluate({keys->size(), {keys}}, none);
    std::vector<VectorPtr> fields;
    fields.reserve(parts_.size());
    for (const KeyConversion& part : parts_) {
        fields.push_back(part(places_.empty() ? keys : keys->children()[places_[fields.size()]]));
    }
    if (wraps(keys->type(), to_)) return fields.front();
    const auto records = std::make_shared<row::Vector>(to_, keys->size());
    records->children() = std::move(fields);
    if (keys->may_have_nulls()) records->set_nulls(keys->nulls());
    return records;
}

Array<std::uint8_t> match_tags(const row::Vector& keys) {
    Array<std::uint8_t> tags(keys.size());
    std::ranges::fill(tags, PackedRows::plain);
    tag_nulls(keys, tags);
    return tags;
}

}  // namespace keyline::job
