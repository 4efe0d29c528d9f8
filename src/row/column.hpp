#pragma once

#include "row/vector.hpp"

namespace keyline::row {

/// Run-time typed values or keys in a batch. The first vector is the value or the key. Whoever plans the job gives the
/// others their meaning, and may leave some unset.
class RowColumn final : public Column {
public:
    explicit RowColumn(std::vector<VectorPtr> vectors) : vectors(std::move(vectors)) {}
    static ColumnPtr of(VectorPtr vector) { return std::make_unique<RowColumn>(std::vector{std::move(vector)}); }
    static const RowColumn& in(const ColumnPtr& column) { return static_cast<const RowColumn&>(*column); }

    ColumnPtr copy(Rows rows) const override;
    void append(std::span<Column* const> others) override;
    Keys canonical() const override;

    std::vector<VectorPtr> vectors;
};

/// The values that `RowColumn::canonical` made these keys from.
VectorPtr read_keys(const Type& type, const Keys& keys);

}  // namespace keyline::row
