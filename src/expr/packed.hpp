#pragma once

#include "expr/kernel.hpp"

/// Values as compact bytes that lose nothing. Stored state is made of them, so they must never change.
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

/// A tag, and then: a bool's byte; an interval's three parts; a list's size and elements; a record's fields.
void write(const Vector& values, std::size_t row, Array<char>& out);

[[noreturn]] void damaged();

/// Takes values off the front of some bytes. Throws `Error` rather than read past their end.
class Source {
public:
    explicit Source(Text bytes) : rest_(bytes) {}

    Text rest() const { return rest_; }
    Text take(std::size_t size);
    Int128 wide();
    Int integer();
    double floating();
    Text text() { return take(integer()); }

private:
    Text rest_;
};

/// The values that a vector of bytes holds. Their text points into those bytes.
VectorPtr read(const Vector& bytes, const Type& type);

}  // namespace keyline::expr::packed
