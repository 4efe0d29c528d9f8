#pragma once

#include "expr/node.hpp"

namespace keyline::expr {

class Aggregate;

/// A call while it is checked. It starts with the arguments converted to the overload's parameters, and with the
/// signature's result type. A binder may change any of it.
struct Binding {
    Step step;  // Without its operands.
    std::vector<Node> arguments;
    Place place;

    /// Set by the binder of an aggregate, which then reads `arguments` and gives `step.type`.
    std::shared_ptr<const Aggregate> aggregate;
    /// The steps from what `aggregate` gives to the value of the call.
    std::function<Node(Node)> finish;
    bool distinct = false;

    /// An argument that must be a constant other than null, and that a message calls `what`.
    const Node& known(std::size_t index, std::string_view what) const;
};

using Binder = std::function<void(Binding&)>;

/// One form of a function, such as `string, int -> [string]`. Beside the scalar types, a signature may name `decimal`
/// (of any size), `any`, `T` (one type that all such arguments convert to) and `[T]`. `...` repeats the last parameter.
struct Overload {
    Overload(std::string_view signature, Kernel kernel) : signature(signature), kernel(std::move(kernel)) {}
    Overload(std::string_view signature, Binder bind) : signature(signature), bind(std::move(bind)) {}

    std::string_view signature;
    Kernel kernel;
    Binder bind;
};

/// A function, an operator or an aggregate.
struct Function {
    std::string_view name;
    std::string_view aliases;  // Apart by spaces.
    std::string_view summary;
    std::string_view example;         // A condition that holds. For an aggregate, over the rows x = 1, 2, 2 and null.
    std::vector<Overload> overloads;  // The first that fits is used.
    bool is_aggregate = false;
};

using Functions = std::vector<Function>;

/// Every function, operator and aggregate.
const Functions& all_functions();
const Function* find_function(std::string_view name);

/// Chooses the overload. Throws `Mistake`.
Binding bind(const Function& function, std::vector<Node> arguments, Place place, bool distinct = false);

/// The call of a scalar function that is known to exist.
Node call_function(std::string_view name, std::vector<Node> arguments, Place place);

// The parts of `all_functions`, one per file.
Functions arithmetic_functions();
Functions comparison_functions();
Functions json_functions();
Functions list_functions();
Functions logic_functions();
Functions math_functions();
Functions pattern_functions();
Functions string_functions();
Functions time_functions();
Functions sum_aggregates();
Functions pick_aggregates();
Functions sketch_aggregates();

}  // namespace keyline::expr
