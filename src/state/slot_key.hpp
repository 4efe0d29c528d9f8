#pragma once

#include "base/names.hpp"
#include "state/key_group.hpp"

#include <cstring>

// Keys as they lie at the start of a hot table's slots. The first word is the tag, which is 0 in an empty slot.
namespace keyline::state {

template <class T>
T read_as(const char* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

/// A key that is one number takes one word.
struct WordKey {
    static constexpr std::size_t slot_bytes = 8;
    /// The one key whose tag would be 0. It has a slot to itself.
    static constexpr std::uint64_t odd_one = 0xA5A5'0000'0000'0000;

    WordKey(const Keys& keys, std::size_t row) : tag(keys.words()[row] ^ odd_one) {}
    explicit WordKey(std::uint64_t word) : tag(word ^ odd_one) {}

    std::uint64_t hash() const { return tag; }
    unsigned group() const { return group_of(tag ^ odd_one); }
    bool is_in(const char* slot) const { return read_as<std::uint64_t>(slot) == tag && tag != 0; }

    std::uint64_t tag;
};

/// Any other key takes two. Up to 15 bytes lie in the slot, with their number plus one in the top byte of the tag.
/// Of a longer key, the tag has the hash, and the second word points to its size and bytes.
struct ByteKey {
    static constexpr std::size_t slot_bytes = 16;
    static constexpr std::size_t most_inline = 15;
    static constexpr std::uint64_t long_mark = std::uint64_t{0xFF} << 56;

    ByteKey(const Keys& keys, std::size_t row) : ByteKey(keys.bytes()[row]) {}
    explicit ByteKey(std::string_view text) : bytes(text) {
        const std::size_t size = text.size();
        if (size > most_inline) {
            tag = hash_bytes(text) >> 8 | long_mark;
            return;
        }
        tag = std::uint64_t{size + 1} << 56;
        if (size >= 8) {
            head = read_as<std::uint64_t>(text.data());
            tag |= read_as<std::uint64_t>(text.data() + size - 8) >> 8 >> 8 * (most_inline - size);
        } else {
            for (std::size_t i = 0; i < size; ++i) head |= std::uint64_t{static_cast<unsigned char>(text[i])} << 8 * i;
        }
    }

    static bool is_long(std::uint64_t tag) { return tag >= long_mark; }
    static std::string_view long_bytes(const char* slot) {
        const char* const text = read_as<const char*>(slot + 8);
        return {text + sizeof(std::uint32_t), read_as<std::uint32_t>(text)};
    }
    static std::uint64_t hash_of(std::uint64_t tag, std::uint64_t head) {
        return is_long(tag) ? tag : fold_product(fold_product(head, 0x9FB21C651E98DF25) ^ tag, 0xC2B2AE3D27D4EB4F);
    }

    std::uint64_t hash() const { return hash_of(tag, head); }
    unsigned group() const { return is_long(tag) ? (tag << 8) >> (64 - group_bits) : group_of(bytes); }
    bool is_in(const char* slot) const {
        if (read_as<std::uint64_t>(slot) != tag) return false;
        return is_long(tag) ? long_bytes(slot) == bytes : read_as<std::uint64_t>(slot + 8) == head;
    }

    std::uint64_t tag = 0;
    std::uint64_t head = 0;
    std::string_view bytes;
};

}  // namespace keyline::state
