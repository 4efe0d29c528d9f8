#include "row/type_size.hpp"

namespace keyline::row {
namespace {

std::string excess_within(const Type& type, std::size_t depth, std::size_t& parts) {
    if (depth > most_type_depth) return "is nested more than " + std::to_string(most_type_depth) + " deep";
    if (++parts > most_type_parts) return "has more than " + std::to_string(most_type_parts) + " parts";
    if (type.kind() == Kind::list) return excess_within(type.element(), depth + 1, parts);
    for (const Field& field : type.fields()) {
        if (std::string excess = excess_within(field.type, depth + 1, parts); !excess.empty()) return excess;
    }
    return {};
}

}  // namespace

std::string excess_of(const Type& type) {
    std::size_t parts = 0;
    return excess_within(type, 0, parts);
}

}  // namespace keyline::row
