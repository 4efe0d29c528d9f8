#pragma once

#include "expr/kernel.hpp"
#include "expr/syntax/lexer.hpp"

namespace keyline::expr {

/// When a step's operands are evaluated. All but `eager` evaluate one only for the rows that need it.
enum class Evaluation : std::uint8_t {
    eager,
    unless_false,  // `and`; the kernel combines the two sides.
    unless_true,   // `or`
    coalesce,
    searched_case,  // The value before is the first condition; then results and conditions in turn, and the `else`.
    simple_case,    // The value before is the subject, which the kernel compares with each `when`.
};

/// An operation on the value before it, and on its own operands.
struct Step {
    std::string name;  // For `definition`, so it must tell operations apart.
    Type type;
    Kernel kernel;
    Evaluation evaluation = Evaluation::eager;
    std::vector<Node> operands;
};

/// A checked expression: a constant or a column, and then steps. Its depth is that of the nesting in its text, because
/// the first argument of an operation continues the same node.
struct Node {
    VectorPtr constant;  // Of one row.

    // Without a constant:
    std::size_t variable = 0;
    std::string variable_name;
    std::vector<std::string> path;  // Fields within the variable.

    Type source_type;
    std::vector<Step> steps;
    bool can_fail = false;
    /// A bare string literal, which takes whatever type its place asks for.
    bool untyped = false;
    Place place;

    const Type& type() const { return steps.empty() ? source_type : steps.back().type; }
    Kind kind() const { return type().kind(); }
    bool is_constant() const { return constant && steps.empty(); }
    bool is_known() const { return is_constant() && !constant->is_null(0); }
    /// Only if `is_known`.
    template <class T>
    T value() const {
        return constant->values<T>().front();
    }
};

Node constant_node(VectorPtr value, Place place = {});

template <class T>
Node constant_node(const Type& type, T value, Place place = {}) {
    auto vector = std::make_shared<Vector>(type, 1);
    if constexpr (std::is_same_v<T, Text>) value = vector->arena().copy(value);
    vector->values<T>().front() = value;
    return constant_node(std::move(vector), place);
}

/// `first` followed by `step`. That is computed at once if all of it is constant and it does not fail.
Node then(Node first, Step step);

/// The same, with `step`'s first operand and the others in one list.
Node apply(Step step, std::vector<Node> arguments);

std::string definition_of(const Node& node);
void add_uses(const Node& node, Uses& uses);

/// As `Expression::evaluate`.
VectorPtr evaluate(const Node& node, const Inputs& inputs, Failures& failures);

}  // namespace keyline::expr
