#pragma once

#include "state/store.hpp"

namespace keyline::state {

/// The rows of `keys` in the order of their bytes, and of equal ones only the last.
Array<std::uint32_t> sorted_distinct(const ByteRows& keys);

/// Entries on their way to the store, in any order. Of several with one key, the last counts.
class Writes {
public:
    enum class Kind : std::uint8_t { addition, replacement, deletion };

    /// Besides its key and value, and including what sorting takes.
    static constexpr std::size_t bytes_per_entry = 44;

    bool empty() const { return keys.empty(); }
    std::size_t bytes() const { return keys.joined().size() + values.joined().size() + bytes_per_entry * keys.size(); }

    /// Blocks.
    void write_to(Store& store) const;

    ByteRows keys;
    ByteRows values;
    Array<Kind> kinds;
};

}  // namespace keyline::state
