#include "state/writes.hpp"

#include "state/byte_sort.hpp"

namespace keyline::state {

Array<std::uint32_t> sorted_distinct(const ByteRows& keys) {
    Array<std::uint32_t> order = sort_bytes(keys.size(), [&](std::size_t row) { return keys[row]; });
    std::size_t kept = 0;
    for (const std::uint32_t row : order) {
        if (kept != 0 && keys[order[kept - 1]] == keys[row]) --kept;
        order[kept++] = row;
    }
    order.resize(kept);
    return order;
}

void Writes::write_to(Store& store) const {
    const Array<std::uint32_t> order = sorted_distinct(keys);
    store.write(order.size(), [&](std::size_t index) {
        constexpr std::size_t ahead = 8;
        if (index + ahead < order.size()) {
            __builtin_prefetch(keys[order[index + ahead]].data());
            __builtin_prefetch(values[order[index + ahead]].data());
        }
        const std::uint32_t row = order[index];
        return Store::Entry{keys[row], kinds[row] == Kind::deletion ? std::nullopt : std::optional(values[row]),
                            kinds[row] == Kind::replacement};
    });
}

}  // namespace keyline::state
