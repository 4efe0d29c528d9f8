#pragma once

#include "expr/kernel.hpp"

#include <optional>

namespace keyline::expr {

/// The index from 0 of a `position` that counts from 1, or backwards from -1.
inline std::optional<std::size_t> element_index(Int position, std::size_t size) {
    const auto signed_size = static_cast<Int>(size);
    if (position == 0 || position > signed_size || position < -signed_size) return std::nullopt;
    return position > 0 ? position - 1 : signed_size + position;
}

/// For each row, the list of the pieces of the first argument that `cut(row, text, pieces)` appends. It is null where
/// one of the first `strict` arguments is.
VectorPtr text_lists(const Call& call, std::size_t strict,
                     const std::function<void(std::size_t, Text, Array<Text>&)>& cut);

/// Joins list arguments. A null one counts as empty, unless `strict`.
Kernel join_lists(bool strict);

}  // namespace keyline::expr
