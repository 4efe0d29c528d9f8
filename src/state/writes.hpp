#pragma once

#include "state/store.hpp"

namespace keyline::state {

/// The rows of `keys` in the order of their bytes, and of equal ones only the last.
Array<std::uint32_t> sorted_distinct(const ByteRows& keys);

/// Entries on their way to the store, in any order. Of several with one key, the last counts.
class Writes {
public:
    bool empty() const { return keys.empty(); }
    /// Including what sorting them will take.
    std::size_t bytes() const { return keys.joined().size() + values.joined().size() + 48 * keys.size(); }

    /// Blocks.
    void write_to(Store& store) const;

    ByteRows keys;
    ByteRows values;
    Array<bool> deletions;
};

}  // namespace keyline::state
