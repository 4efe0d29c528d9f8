#pragma once

#include "row/vector.hpp"

#include <memory>
#include <set>
#include <string>
#include <vector>

namespace keyline::expr {

/// An expression that does not parse or check. `begin` and `size` mark the culprit in the expression's text.
class Mistake : public Error {
public:
    Mistake(const std::string& message, std::size_t begin, std::size_t size, std::string help = {})
        : Error(message), begin(begin), size(size), help(std::move(help)) {}

    std::size_t begin;
    std::size_t size;
    std::string help;
    /// Which of several expressions that were checked together it is.
    std::size_t entry = 0;
};

/// A `$name` that an expression may read.
struct Variable {
    std::string name;  // Without the `$`.
    row::Type type;
};

/// What names mean. The first variable is `$value`, and a bare name is one of its fields.
using Scope = std::vector<Variable>;

/// One vector per variable of the scope, each of `size` rows. A variable that is not read may be left unset.
/// `$value` may be a record that lacks fields which are not read, so fields are found by name.
struct Inputs {
    std::size_t size = 0;
    std::vector<row::VectorPtr> variables;

    /// The given rows of each variable that is set.
    Inputs take(Rows rows) const;
};

/// What an expression reads.
struct Uses {
    std::set<std::string> variables;  // Has "value" only if `$value` is read whole.
    std::set<std::string> fields;     // Top-level fields of `$value`, as its type spells them.

    /// Whether it reads any of `$value`.
    bool reads_value() const { return !fields.empty() || variables.contains("value"); }
};

struct Node;

/// A checked scalar expression. Cheap to copy, and any thread may evaluate it.
class Expression {
public:
    /// Throws `Mistake`.
    Expression(std::string_view text, const Scope& scope);

    const row::Type& type() const;
    const Uses& uses() const { return uses_; }

    /// Whether `evaluate` can report a failure.
    bool can_fail() const;
    /// A canonical text of what it computes, and from which types. White space and the case of keywords do not show.
    std::string definition() const;

    /// The same value as another type, which it must convert to without a `cast`, as an int does to a float or
    /// `null` does to anything. Throws `Mistake`.
    Expression as(const row::Type& type) const;

    /// One value per row. A row that fails is null, and is added to `failures` unless it is there already.
    row::VectorPtr evaluate(const Inputs& inputs, Failures& failures) const;

private:
    std::shared_ptr<const Node> root_;
    Uses uses_;
    std::size_t text_size_;
};

}  // namespace keyline::expr
