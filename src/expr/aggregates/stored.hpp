#pragma once

#include "expr/node.hpp"

/// Steps before and after an aggregate that turn any type into ints or bytes, so that it needs code for only those.
namespace keyline::expr::stored {

/// What becomes of a null. An aggregate skips the rows in which an argument is null.
enum class Nulls : std::uint8_t { skip, keep };

/// Whether a type's values are `Text`. What `by_order` and `sortable` give is otherwise `Int`.
bool is_text(const Type& type);

/// Values as packed bytes, and back.
Node packed(Node node, Nulls nulls);
Node unpacked(Node node, const Type& type);

/// What is equal and sorts as the values do.
Node by_order(Node node);
/// The same, always as bytes.
Node key(Node node, Nulls nulls);

/// What sorts as the values do and also holds them, and back. Only identical values are equal.
Node sortable(Node node);
Node from_sortable(Node node, const Type& type);

}  // namespace keyline::expr::stored
