#pragma once

#include "base/names.hpp"
#include "state/zeroed_memory.hpp"

namespace keyline::state {

/// A Bloom filter of the keys that have been evicted from a shard's tables, with all of a key's bits in one word. A key
/// that has never left memory is new, and asking this costs a hundredth of asking the store. When it is full it only
/// stops helping.
class Departures {
public:
    explicit Departures(std::size_t bytes) : memory_(bytes + sizeof(std::uint64_t)) {}

    std::size_t bytes() const { return memory_.size(); }

    // Many at once, in loops without branches, so that their cache misses overlap.
    void add(std::span<const std::uint64_t> hashes) {
        for (const std::uint64_t hash : hashes) word(hash) |= bits(hash);
    }
    /// Drops the rows whose hashes, which stand in the same order, have certainly not been added.
    void keep_known(std::span<const std::uint64_t> hashes, Array<std::uint32_t>& rows) const {
        for (const std::uint64_t hash : hashes) __builtin_prefetch(&word(hash));
        std::size_t kept = 0;
        for (std::size_t i = 0; i < hashes.size(); ++i) {
            rows[kept] = rows[i];
            kept += (word(hashes[i]) & bits(hashes[i])) == bits(hashes[i]) ? 1 : 0;
        }
        rows.resize(kept);
    }

private:
    std::uint64_t& word(std::uint64_t hash) const {
        const auto index = static_cast<unsigned __int128>(hash) * (memory_.size() / sizeof hash) >> 64;
        return reinterpret_cast<std::uint64_t*>(memory_.data())[static_cast<std::size_t>(index)];
    }
    static std::uint64_t bits(std::uint64_t hash) {
        std::uint64_t bits = 0;
        for (int probe = 0; probe < 4; ++probe) bits |= std::uint64_t{1} << (hash >> 6 * probe & 63);
        return bits;
    }

    ZeroedMemory memory_;
};

}  // namespace keyline::state
