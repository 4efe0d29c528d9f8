#include "row/json_node.hpp"

namespace keyline::row {
namespace {

/// Objects that serve as maps have no end of keys.
constexpr std::size_t most_undeclared_keys = 4096;

}  // namespace

JsonKey::JsonKey(std::string_view spelling) : words_{0, 0}, spelling_(spelling) {
    const std::size_t size = std::min(spelling.size(), sizeof words_);
    std::memcpy(words_, spelling.data(), size);
    std::memset(masks_, 0xff, size);
}

JsonNode::JsonNode(const Type& type, std::string path_to_it, const Zone& zone, Loss loss)
    : column(type, zone, loss), path(std::move(path_to_it)), finder_(type) {
    if (type.kind() == Kind::list)
        children.push_back(std::make_unique<JsonNode>(type.element(), path + "[]", zone, loss));
    for (const Field& field : type.fields()) {
        children.push_back(
            std::make_unique<JsonNode>(field.type, path.empty() ? field.name : path + "." + field.name, zone, loss));
    }
}

void JsonNode::start(std::size_t rows) {
    column.start(rows);
    elements = 0;
    for (const auto& child : children) child->start(rows);
}

void JsonNode::grow(std::size_t rows) {
    column.grow(rows);
    if (column.kind() != Kind::record) return;
    for (const auto& child : children) child->grow(rows);
}

std::size_t JsonNode::next_element() {
    JsonNode& element = *children.front();
    if (elements == element.column.room()) element.grow(2 * std::size_t{elements} + 1);
    return elements;
}

void JsonNode::set_null(std::size_t row) {
    column.set_null(row);
    if (column.kind() != Kind::record) return;
    for (const auto& child : children) child->set_null(row);
}

VectorPtr JsonNode::finish(std::size_t rows, const std::shared_ptr<const void>& owner) {
    const std::shared_ptr<Vector> vector = column.finish(rows, owner);
    for (const auto& child : children) {
        vector->children().push_back(child->finish(column.kind() == Kind::list ? elements : rows, owner));
    }
    return vector;
}

bool JsonNode::holds(const JsonNode& other) const {
    return this == &other ||
           std::any_of(children.begin(), children.end(), [&](const auto& child) { return child->holds(other); });
}

JsonKey* JsonNode::find_key(std::string_view spelling) {
    const auto found = keys_.find(spelling);
    return found == keys_.end() ? nullptr : found->second.get();
}

JsonKey* JsonNode::add_key(std::string_view spelling, std::string_view name) {
    JsonKey* key = &passing_key_;
    if (spelling.size() <= JsonKey::longest && keys_.size() < children.size() + most_undeclared_keys) {
        auto added = std::make_unique<JsonKey>(spelling);
        key = added.get();
        keys_.emplace(key->spelling(), std::move(added));
    }
    const auto match = finder_.find(name);
    key->field = match ? children[match->field].get() : nullptr;
    key->exact = match && match->exact;
    if (match) key->field->seen = true;
    return key;
}

}  // namespace keyline::row
