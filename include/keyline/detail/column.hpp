#pragma once

#include <keyline/detail/keys.hpp>

#include <memory>
#include <span>

namespace keyline::detail {

class Column;
using ColumnPtr = std::unique_ptr<Column>;

/// The values or the keys of a batch. Only the front end that made a column knows what is in it.
class Column {
public:
    virtual ~Column() = default;

    /// A column of the given rows, which may repeat.
    virtual ColumnPtr copy(Rows rows) const = 0;
    /// The same for rows that do not repeat and are not read again, so that they may be moved.
    virtual ColumnPtr take(Rows rows) { return copy(rows); }
    /// Adds the rows of columns of the same class, which are not read again.
    virtual void append(std::span<Column* const> others) = 0;
    /// For a column of keys. The result may point into the column.
    virtual Keys canonical() const;
};

}  // namespace keyline::detail
