#pragma once

#include "expr/function.hpp"

#include <map>

namespace keyline::expr {

/// What a string argument is compiled to, such as a regular expression or a zone. A constant is compiled when it is
/// checked. Any other value is compiled once in each batch that has it, and fails its row if it is wrong.
template <class T>
class Prepared {
public:
    /// Throws `Error` if the text is wrong.
    using Compile = std::function<T(Text)>;

    class Batch {
    public:
        explicit Batch(const Prepared& prepared) : prepared_(prepared) {}

        /// Null if it has failed the row.
        const T* get(const Risky& cell, Text text) {
            return prepared_.constant_ ? &*prepared_.constant_ : compile(cell, text);
        }

    private:
        const T* compile(const Risky& cell, Text text) {
            if (const auto found = seen_.find(text); found != seen_.end()) return &found->second;
            try {
                return &seen_.emplace(text, prepared_.compile_(text)).first->second;
            } catch (const Error& error) {
                cell.fail(error.what());
                return nullptr;
            }
        }

        const Prepared& prepared_;
        std::map<Text, T> seen_;
    };

    /// Also tells `binding` whether its kernel can fail on that account.
    Prepared(Binding& binding, std::size_t index, Compile compile) : compile_(std::move(compile)) {
        const Node& argument = binding.arguments[index];
        binding.step.kernel.can_fail |= !argument.is_constant();
        try {
            if (argument.is_known()) constant_ = compile_(argument.value<Text>());
        } catch (const Error& error) {
            refuse(argument.place, error.what());
        }
    }

    Batch for_batch() const { return Batch(*this); }
    const T& constant() const { return *constant_; }

private:
    Compile compile_;
    std::optional<T> constant_;
};

}  // namespace keyline::expr
