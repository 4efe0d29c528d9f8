#include "row/column.hpp"

#include "row/key.hpp"

namespace keyline::row {

ColumnPtr RowColumn::copy(Rows rows) const {
    std::vector<VectorPtr> taken;
    taken.reserve(vectors.size());
    for (const VectorPtr& vector : vectors) taken.push_back(vector ? row::take(*vector, rows) : nullptr);
    return std::make_unique<RowColumn>(std::move(taken));
}

void RowColumn::append(std::span<Column* const> others) {
    for (std::size_t i = 0; i < vectors.size(); ++i) {
        if (!vectors[i]) continue;
        std::vector<VectorPtr> parts{vectors[i]};
        for (const Column* other : others) parts.push_back(static_cast<const RowColumn*>(other)->vectors[i]);
        vectors[i] = concatenate(parts);
    }
}

Keys RowColumn::canonical() const {
    Keys keys;
    write_keys(*vectors.front(), keys.bytes());
    return keys;
}

VectorPtr read_keys(const Type& type, const Keys& keys) {
    Array<std::string_view> views(keys.size());
    for (std::size_t row = 0; row < views.size(); ++row) views[row] = keys.bytes()[row];
    return read_keys(type, views);
}

}  // namespace keyline::row
