#pragma once

#include "expr/node.hpp"

namespace keyline::expr {

/// The narrowest type that holds the values of both, if there is one.
std::optional<Type> common_type(const Type& a, const Type& b);

/// The type that all of `nodes` convert to. A string literal counts only if nothing else has a type.
std::optional<Type> common_type(std::span<const Node* const> nodes);

/// The decimal type that holds an int or decimal node's values.
Type decimal_type_of(const Node& node);

/// Whether values of one type convert to another without a `cast`.
bool widens(const Type& from, const Type& to);

/// Whether a node converts to `type` without a `cast`. A string literal may still fail to.
bool converts(const Node& node, const Type& type);

/// A conversion that the text does not ask for, or a typed literal. Throws `Mistake` if it fails for a constant.
Node convert(Node node, const Type& type);

/// `cast`, or with `or_null`, `try_cast`. Throws `Mistake` if no value of the node's type can be cast.
Node cast(Node node, const Type& type, bool or_null, Place place);

/// The field with exactly this name, or else the only one that differs in case.
std::optional<std::size_t> find_field(const Type& record, std::string_view name);

}  // namespace keyline::expr
