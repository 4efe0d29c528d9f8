#pragma once

#include "expr/function.hpp"
#include "expr/syntax/parser.hpp"

namespace keyline::expr {

/// Turns syntax into nodes: resolves names, chooses overloads, adds conversions and folds constants. Throws `Mistake`.
class Checker {
public:
    /// Where an expression stands, as far as aggregates go.
    struct Context {
        /// Checks the call of an aggregate. Without it, there may be none.
        std::function<Node(const Function&, const Syntax&)> aggregate;
        /// With `aggregate`: what only the arguments of aggregates see.
        const Scope* records = nullptr;
        bool within_aggregate = false;
    };

    Checker(const Scope& scope, Context context) : scope_(scope), context_(std::move(context)) {}

    Node check(const Syntax& syntax) const;
    Node check_condition(const Syntax& syntax) const;

private:
    Node primary(const Syntax& syntax) const;
    Node suffixed(Node node, const Syntax& suffix) const;
    Node field(const Syntax& name) const;
    Node variable(const Syntax& name) const;
    Node call(const Syntax& syntax, std::vector<Node> arguments) const;
    Node cases(const Syntax& syntax) const;
    std::vector<Node> arguments_of(const Syntax& syntax, std::vector<Node> before = {}) const;

    const Scope& scope_;
    Context context_;
};

/// A record of `values`, with the field names of `names`.
Node record_node(const Type& names, std::vector<Node> values);

}  // namespace keyline::expr
