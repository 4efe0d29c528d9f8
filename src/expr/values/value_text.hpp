#pragma once

#include "expr/kernel.hpp"

namespace keyline::expr {

/// Appends a value as a cast to string gives it.
void write_text(const Vector& values, std::size_t row, Array<char>& out);
std::string text_of(const Vector& values, std::size_t row);

// Values as a message shows them: text is in quotes, and cut short if it is long.
std::string shown(const Vector& values, std::size_t row);
std::string shown(Text text);
std::string shown(double value);

/// "`a sign b` overflows TYPE", for a row of a call with two arguments.
std::string overflow_of(const Call& call, std::size_t row, Text sign);

}  // namespace keyline::expr
