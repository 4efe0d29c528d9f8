#include "dataflow/reading/inspection.hpp"

#include "dataflow/keyed/timed_cell.hpp"
#include "dataflow/windows/cell.hpp"

namespace keyline::dataflow {

void OpenPanes::for_each(state::Block block, std::string_view key, std::string_view cell,
                         const std::function<void(const StateEntry&)>& visit) const {
    const std::int64_t first_open = slicing.first_open(watermark);
    CellType::for_each_encoded(cell, [&](int index, std::string_view state) {
        const std::int64_t pane = block * per_block + index;
        if (pane < (are_slices ? slicing.first_slice_of(first_open) : first_open)) return;
        const auto window = are_slices ? std::pair(slicing.start_of_slice(pane), slicing.start_of_slice(pane + 1))
                                       : std::pair(slicing.start_of(pane), slicing.end_of(pane));
        visit({key, state, slicing.is_global() ? std::nullopt : std::optional(window)});
    });
}

std::string bytes_of_key(const Keys& key) {
    Array<char> bytes;
    key.write(0, bytes);
    return std::string(stored::view(bytes));
}

runtime::Task<> inspect_table(const state::HotTable& table, bool is_timed, detail::Pages& pages, const Keys& key,
                              const VisitState& visit) {
    // A state and its pages have to be read at one moment. So the read that may wait for a disk only warms the cache.
    if (table.is_backed()) co_await table.peek(key);
    const std::optional<std::string> state = table.peek_now(key);
    if (state) visit({bytes_of_key(key), is_timed ? TimedCellType::encoded_state(*state) : *state}, pages);
}

}  // namespace keyline::dataflow
