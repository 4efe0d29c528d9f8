#pragma once

#include "base/bytes.hpp"
#include "expr/values/packed.hpp"

namespace keyline::expr {

/// A sum of finite floats, or of their squares, that is never rounded: a whole number of the least such value, of which
/// only the words that have been used are kept. All zeros is 0, and it may be moved with `memcpy`.
class ExactSum {
public:
    /// These take the value out again if `sign` is -1.
    void add(double value, Int sign);
    void add_square(double value, Int sign);

    /// Of values: the nearest float.
    double rounded() const;
    /// The sum of the squared differences of `count` values from their mean, divided by `freedom`.
    static double variance(const ExactSum& values, const ExactSum& squares, Int count, Int freedom);

    void encode(Array<char>& out) const;
    void decode(packed::Source& in);
    std::size_t heap_bytes() const { return words_.heap_bytes(); }
    void release() { words_.release(); }

private:
    using Word = std::uint64_t;

    void add(std::span<const Word> digits, std::size_t shift, bool negated);
    void cover(std::size_t begin, std::size_t end);
    std::size_t end() const { return first_ + words_.size() / sizeof(Word); }

    std::size_t first_;  // How many words of zeros lie below those that are kept.
    Bytes words_;        // In two's complement, least significant first.
};

}  // namespace keyline::expr
