#include "expr/expression.hpp"

#include "expr/checker.hpp"
#include "expr/values/cast.hpp"

#include <fmt/core.h>

namespace keyline::expr {

Inputs Inputs::take(Rows rows) const {
    Inputs taken{rows.size(), {}};
    taken.variables.reserve(variables.size());
    for (const VectorPtr& vector : variables) {
        taken.variables.push_back(vector ? row::take(*vector, rows) : nullptr);
    }
    return taken;
}

Expression::Expression(std::string_view text, const Scope& scope)
    : root_(std::make_shared<Node>(Checker(scope, {}).check(parse(text)))), text_size_(text.size()) {
    add_uses(*root_, uses_);
}

const row::Type& Expression::type() const { return root_->type(); }
bool Expression::can_fail() const { return root_->can_fail; }
std::string Expression::definition() const { return definition_of(*root_); }

Expression Expression::as(const row::Type& type) const {
    if (!converts(*root_, type)) {
        const std::string name = type.to_string();
        refuse({0, text_size_}, fmt::format("expected {}, but this is {}", name, root_->type().to_string()),
               type.kind() == Kind::boolean ? "compare it with something, or test it with `is not null`"
                                            : fmt::format("convert it with `cast(... as {})`", name));
    }
    Expression converted = *this;
    converted.root_ = std::make_shared<Node>(convert(*root_, type));
    return converted;
}

row::VectorPtr Expression::evaluate(const Inputs& inputs, Failures& failures) const {
    return expr::evaluate(*root_, inputs, failures);
}

}  // namespace keyline::expr
