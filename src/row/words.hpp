#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

/// Text handled eight bytes at a time, which spares the loops whose varying length a processor cannot predict.
namespace keyline::row::words {

static_assert(std::endian::native == std::endian::little);

using Word = std::uint64_t;

constexpr Word repeated(unsigned char byte) { return 0x0101'0101'0101'0101U * byte; }

inline Word load(const char* bytes) {
    Word word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

/// Not zero if some byte is less than `bound`, which is at most 128.
constexpr Word any_below(Word word, unsigned char bound) { return (word - repeated(bound)) & ~word & repeated(0x80); }
constexpr Word any_equal(Word word, unsigned char byte) { return any_below(word ^ repeated(byte), 1); }

/// Whether every byte is from 0 to 9.
constexpr bool all_digits(Word digits) { return ((digits | (digits + repeated(0x76))) & repeated(0x80)) == 0; }

/// The number whose digits are the bytes, first to last.
constexpr std::uint64_t number_of(Word digits) {
    const Word pairs = (digits * 10 + (digits >> 8)) & 0x00ff'00ff'00ff'00ffU;
    const Word fours = (pairs * 100 + (pairs >> 16)) & 0x0000'ffff'0000'ffffU;
    return (fours * 10'000 + (fours >> 32)) & 0xffff'ffffU;
}

/// Reads text that is 1 to 16 digits and nothing else. It loads up to seven bytes past the end.
inline bool parse_digits(std::string_view text, std::int64_t& value) {
    const std::size_t size = text.size();
    if (size - 1 >= 16) return false;
    const Word head = (load(&text[0]) ^ repeated('0')) << (-8 * size % 64);
    if (size <= 8) {
        value = static_cast<std::int64_t>(number_of(head));
        return all_digits(head);
    }
    const Word tail = load(&text[size - 8]) ^ repeated('0');
    value = static_cast<std::int64_t>(number_of(head) * 100'000'000 + number_of(tail));
    return all_digits(head) && all_digits(tail);
}

/// Whether `test` finds something in any word of the text. Short text is filled up with its own bytes.
template <class Test>
bool any_of(std::string_view text, Test test) {
    const char* const bytes = text.data();
    const std::size_t size = text.size();
    if (size >= 8) {
        Word found = test(load(bytes + size - 8));
        for (std::size_t i = 0; i + 8 < size; i += 8) found |= test(load(bytes + i));
        return found != 0;
    }
    Word found = 0;
    if (size >= 4) {
        std::uint32_t halves[2];
        std::memcpy(&halves[0], bytes, 4);
        std::memcpy(&halves[1], bytes + size - 4, 4);
        found = test(halves[0] | Word{halves[1]} << 32);
    } else {
        for (const char byte : text) found |= test(repeated(byte));
    }
    return found != 0;
}

}  // namespace keyline::row::words
