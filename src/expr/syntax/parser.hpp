#pragma once

#include "expr/syntax/lexer.hpp"

namespace keyline::expr {

/// An expression as written. What follows an operand is one of its `suffixes`, so `a + b + c` is flat however long.
struct Syntax {
    enum class Form : std::uint8_t {
        null,
        boolean,
        number,
        string,
        name,
        quoted_name,
        variable,
        call,           // Of a function, an operator or an aggregate.
        record,         // `type` has the names of the `arguments`.
        searched_case,  // Pairs of a condition and a result, then the `else`.
        simple_case,    // The same, after the subject.
        // Only as suffixes:
        member,
        cast,
        try_cast,
        literal,  // The string before it is a value of `type`.
    };

    Form form = Form::null;
    std::string text;
    Place place;
    row::Type type;
    /// In a suffix, those after the first, which is the value before it.
    std::vector<Syntax> arguments;
    std::vector<Syntax> suffixes;

    bool distinct = false;
    bool star = false;
    std::vector<Syntax> filter;  // One condition, or none.
};

/// Throws `Mistake`.
Syntax parse(std::string_view text);

}  // namespace keyline::expr
