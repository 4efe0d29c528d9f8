#include "expr/aggregates/exact_sum.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace keyline::expr {
namespace {

using Word = std::uint64_t;
using DoubleWord = unsigned __int128;

constexpr int word_bits = 64;
constexpr int fraction_bits = 52;
/// The least float above 0 is two to this power.
constexpr int least_exponent = -1074;
/// Enough for the squares of the greatest floats, with room for carries.
constexpr std::size_t most_words = 68;

/// A float's magnitude is `digits << shift` times the least float.
struct Parts {
    explicit Parts(double value) {
        const auto bits = std::bit_cast<Word>(std::fabs(value));
        shift = std::max<Word>(bits >> fraction_bits, 1) - 1;
        digits = bits - (Word{shift} << fraction_bits);
    }

    std::size_t shift;
    Word digits;
};

/// Adds `digits` times `factor` to `to`, or subtracts that.
void add_product(std::span<Word> to, std::span<const Word> digits, Word factor, bool negated) {
    Word carry = 0;
    for (std::size_t i = 0; i < to.size() && (i < digits.size() || carry != 0); ++i) {
        const DoubleWord term = DoubleWord{i < digits.size() ? digits[i] : 0} * factor + carry;
        const auto low = static_cast<Word>(term);
        const bool wraps =
            negated ? __builtin_sub_overflow(to[i], low, &to[i]) : __builtin_add_overflow(to[i], low, &to[i]);
        carry = static_cast<Word>(term >> word_bits) + (wraps ? 1 : 0);
    }
}

bool is_negative(std::span<const Word> words) { return !words.empty() && static_cast<Int>(words.back()) < 0; }

/// The absolute value, which may lie in `room`.
std::span<const Word> magnitude(std::span<const Word> words, std::span<Word> room) {
    if (!is_negative(words)) return words;
    room = room.first(words.size());
    std::ranges::fill(room, 0);
    add_product(room, words, 1, true);
    return room;
}

/// A magnitude times two to the `exponent`, divided by `divisor`.
double to_float(std::span<const Word> words, int exponent, double divisor) {
    while (!words.empty() && words.back() == 0) words = words.first(words.size() - 1);
    if (words.empty()) return 0;
    const std::size_t top = words.size() - 1;
    const int zeros = std::countl_zero(words[top]);
    const DoubleWord leading = (DoubleWord{words[top]} << word_bits | (top == 0 ? 0 : words[top - 1])) << zeros;
    // The lowest bit stands for all that is cut off, so that the conversion rounds as if it saw everything.
    bool has_more = static_cast<Word>(leading) != 0;
    for (std::size_t i = 0; i + 1 < top; ++i) has_more |= words[i] != 0;
    const Word digits = static_cast<Word>(leading >> word_bits) | (has_more ? 1 : 0);
    return std::ldexp(static_cast<double>(digits) / divisor, exponent + static_cast<int>(top) * word_bits - zeros);
}

}  // namespace

void ExactSum::add(double value, Int sign) {
    const Parts parts(value);
    if (parts.digits != 0) add({&parts.digits, 1}, parts.shift, (value < 0) != (sign < 0));
}

void ExactSum::add_square(double value, Int sign) {
    const Parts parts(value);
    const DoubleWord square = DoubleWord{parts.digits} * parts.digits;
    const std::array digits{static_cast<Word>(square), static_cast<Word>(square >> word_bits)};
    if (square != 0) add(digits, 2 * parts.shift, sign < 0);
}

void ExactSum::add(std::span<const Word> digits, std::size_t shift, bool negated) {
    const std::size_t word = shift / word_bits;
    // One word more for the shift, and one for the carries of any number of values.
    const std::size_t needed = word + digits.size() + 2;
    if (word < first_ || needed > end()) cover(word, needed);
    add_product(words_.as<Word>().subspan(word - first_), digits, Word{1} << shift % word_bits, negated);
}

void ExactSum::cover(std::size_t begin, std::size_t end) {
    if (words_.size() == 0) first_ = begin;
    const char fill = is_negative(words_.as<Word>()) ? -1 : 0;
    if (end > this->end()) words_.append(std::string((end - this->end()) * sizeof(Word), fill));
    if (begin < first_) words_.replace(0, 0, std::string((std::exchange(first_, begin) - begin) * sizeof(Word), 0));
}

double ExactSum::rounded() const {
    std::array<Word, most_words> room;  // NOLINT(cppcoreguidelines-pro-type-member-init): `magnitude` fills it.
    const auto words = words_.as<Word>();
    return to_float(magnitude(words, room), static_cast<int>(first_) * word_bits + least_exponent,
                    is_negative(words) ? -1 : 1);
}

double ExactSum::variance(const ExactSum& values, const ExactSum& squares, Int count, Int freedom) {
    // That is `count * squares - values * values`, over `count * freedom`.
    const std::size_t first = std::min(squares.first_, 2 * values.first_);
    const std::size_t end = std::max(squares.end() + 1, 2 * values.end());
    std::array<Word, 3 * most_words> room;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled where it is used.
    const std::span total = std::span(room).subspan(most_words, end - first);
    std::ranges::fill(total, 0);
    add_product(total.subspan(squares.first_ - first), squares.words_.as<Word>(), static_cast<Word>(count), false);
    const auto sum = magnitude(values.words_.as<Word>(), room);
    for (std::size_t i = 0; i < sum.size(); ++i) {
        if (sum[i] != 0) add_product(total.subspan(2 * values.first_ + i - first), sum, sum[i], true);
    }
    return to_float(total, static_cast<int>(first) * word_bits + 2 * least_exponent,
                    static_cast<double>(count) * static_cast<double>(freedom));
}

void ExactSum::encode(Array<char>& out) const {
    detail::stored::write_count(out, first_);
    packed::write(Text(words_), out);
}

void ExactSum::decode(packed::Source& in) {
    first_ = in.count();
    words_ = in.text();
    if (words_.size() % sizeof(Word) != 0 || first_ > most_words || end() > most_words) packed::throw_malformed();
}

}  // namespace keyline::expr
