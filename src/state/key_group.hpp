#pragma once

#include <cstdint>
#include <string_view>

// Stored keys carry their group, so these functions are part of the state format.
namespace keyline::state {

inline constexpr unsigned group_bits = 10;
inline constexpr unsigned group_count = 1U << group_bits;

/// The two halves of the full product, folded together.
inline std::uint64_t fold_product(std::uint64_t a, std::uint64_t b) {
    const auto product = static_cast<unsigned __int128>(a) * b;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

/// XXH3, 64 bits, with no seed.
std::uint64_t hash_bytes(std::string_view bytes);

inline unsigned group_of(std::uint64_t word) { return fold_product(word, 0xD6E8FEB86659FD93) >> (64 - group_bits); }
inline unsigned group_of(std::string_view bytes) { return hash_bytes(bytes) >> (64 - group_bits); }

/// For a key in its canonical bytes, which may stand for a word.
unsigned group_of_bytes(std::string_view bytes, bool is_word);

/// Each shard owns a range of groups.
inline unsigned owner_of(unsigned group, unsigned shards) { return group * shards >> group_bits; }
inline unsigned first_group_of(unsigned shard, unsigned shards) { return (shard * group_count + shards - 1) / shards; }

}  // namespace keyline::state
