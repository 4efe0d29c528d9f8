#pragma once

#include "expr/kernel.hpp"
#include "job/flow/batch.hpp"
#include "job/functions/functions.hpp"

namespace keyline::detail {
class FunctionCalls;
}

namespace keyline::job {

/// Calls a C++ function on the records of a flow. Any thread may use it, with `FunctionCalls` of its own.
class Caller {
public:
    struct Results {
        /// Of the function's `result()`, one for each row from `begin`. A row that failed or is absent may hold
        /// anything.
        row::VectorPtr values;
        /// A `flat-map` stops once it has made about a batch.
        std::size_t end;
    };

    /// Throws `Error`, which points at `call`, unless the records suit the function's inputs.
    Caller(const Function& function, const Shape& input, const YamlNode& call);

    const expr::Uses& uses() const { return reads_.uses; }
    std::unique_ptr<detail::FunctionCalls> make_calls() const;

    /// `slot` is the value, or the old row of a table's changes. Adds the rows that fail to `failures`.
    Results call(detail::FunctionCalls& calls, const Batch& batch, Slot slot, std::size_t begin,
                 Failures& failures) const;

private:
    /// How the key or the value becomes an argument.
    struct Conversion {
        row::Type from;
        expr::Kernel cast;
    };

    std::vector<row::VectorPtr> arguments(const Batch& batch, Slot slot, Failures& failures) const;
    const void* call_on_row(detail::FunctionCalls& calls, std::span<const row::VectorPtr> arguments, std::uint32_t row,
                            Failures& failures) const;

    const Function& function_;
    const detail::CompiledFunction* compiled_;
    row::Type result_;
    Needs reads_;
    std::vector<Conversion> conversions_;
};

}  // namespace keyline::job
