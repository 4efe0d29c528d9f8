#pragma once

#include <keyline/detail/typed/call.hpp>
#include <keyline/detail/typed/table_node.hpp>
#include <keyline/markers.hpp>

namespace keyline::detail {

/// Calls `f` for each entry, with the value that `get` would give.
template <class Keyed, class F>
void scan_table(const Keyed& table, F& f, const Graph* graph, const ReadState& read, const ScanState& scan) {
    using K = typename Keyed::Key;
    static_assert(Keyed::bound != Bound::bounded,
                  "keyline: the result of final() keeps no state to scan; pass the table that final() was called on");
    table.parts().node->check_job(graph);
    table.parts().node->scan_keys(read, scan, [&](std::string_view bytes, const ReadState& read_found) {
        Keys keys(WordKey<K>);
        keys.add(bytes);
        const K key = key_at<K>(keys, 0);
        std::optional<typename Keyed::Value> value = table.parts().get(key, read_found);
        if (!value) return true;
        if constexpr (std::is_void_v<decltype(detail::consume(f, key, *value))>) {
            detail::consume(f, key, *value);
            return true;
        } else {
            return static_cast<bool>(detail::consume(f, key, *value));
        }
    });
}

}  // namespace keyline::detail
