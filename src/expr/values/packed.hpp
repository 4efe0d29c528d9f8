#pragma once

#include "expr/kernel.hpp"

/// Values as compact bytes. Unlike a canonical key, they keep the sign of a zero and the parts of an interval. Stored
/// state is made of them, so they must never change.
namespace keyline::expr::packed {

/// Zigzag, then seven bits a byte, lowest first.
void write(Int value, Array<char>& out);
void write(Int128 value, Array<char>& out);
/// Eight bytes, lowest first.
void write(double value, Array<char>& out);
/// The size, then the bytes.
void write(Text text, Array<char>& out);

inline constexpr char null_tag = 0;
inline constexpr char value_tag = 1;

/// A float's bits, with all NaNs alike.
inline std::uint64_t float_bits(double value) {
    return std::bit_cast<std::uint64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value);
}

/// A tag, and then: a bool's byte; an interval's three parts; a list's size and elements; a record's fields.
void write(const Vector& values, std::size_t row, Array<char>& out);

using detail::stored::throw_malformed;

/// Takes values off the front of some bytes. Throws `Error` rather than read past their end.
struct Source {
    Text take(std::size_t size) { return detail::stored::read_bytes(rest, size); }
    std::uint64_t count() { return detail::stored::read_count(rest); }
    Int integer();
    Int128 wide();
    double floating() { return detail::stored::read_fixed<double>(rest); }
    Text text() { return detail::stored::read_text(rest); }

    Text rest;
};

/// One value for each row of a vector of bytes. Their text points into those bytes.
VectorPtr read(const Vector& bytes, const Type& type);
/// The same for rows that each hold any number of values.
VectorPtr read_all(const Vector& bytes, const Type& type);

}  // namespace keyline::expr::packed
