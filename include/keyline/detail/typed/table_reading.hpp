#pragma once

#include <keyline/detail/typed/call.hpp>
#include <keyline/detail/typed/table_node.hpp>
#include <keyline/markers.hpp>

namespace keyline::detail {

template <class Keyed>
std::optional<typename Keyed::Value> value_in(const Keyed& table, const typename Keyed::Key& key,
                                              const StatesOfRun& states) {
    static_assert(Keyed::bound != Bound::bounded,
                  "keyline: the result of final() keeps no state to read; pass the table that final() was called on");
    const auto& parts = Internals::parts(table);
    parts.node->check_job(states.graph);
    return parts.get(key, states.read);
}

/// Calls `f` for each entry, with the value that `get` would give.
template <class Keyed, class F>
void scan_table(const Keyed& table, F& f, const StatesOfRun& states) {
    using K = typename Keyed::Key;
    static_assert(Keyed::bound != Bound::bounded,
                  "keyline: the result of final() keeps no state to scan; pass the table that final() was called on");
    const auto& parts = Internals::parts(table);
    parts.node->check_job(states.graph);
    parts.node->scan_keys(states, [&](std::string_view bytes, const ReadState& read_found) {
        Keys keys(WordKey<K>);
        keys.add(bytes);
        const K key = key_at<K>(keys, 0);
        std::optional<typename Keyed::Value> value = parts.get(key, read_found);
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
