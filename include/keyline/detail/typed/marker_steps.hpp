#pragma once

#include <keyline/detail/typed/packing.hpp>
#include <keyline/detail/typed/stream_steps.hpp>
#include <keyline/markers.hpp>

// How operators change a stream's markers.
namespace keyline::detail {

template <class K, class V>
Link sorted_by_time(const Link& input) {
    const Link records = packed<K, V>(input, [](const K& key, const V& value, ByteRows* parts) {
        write_state(parts->bytes(), key);
        pack(*parts, value);
        return PackedRows::plain;
    });
    return unpacked(sort_rows_by_time(records, packed_step<K, V>("sorted_by_time")),
                    [](const PackedRows& rows, std::size_t row) {
                        auto record = unpack<std::pair<K, V>>(rows.parts[0][row]);
                        return std::optional(KeyValue<K, V>{std::move(record.first), std::move(record.second)});
                    });
}

/// Each key and id is a key of its own, so that it expires and spills alone.
template <class K, class V, class F>
Link deduplicate(const Link& input, F id, Duration horizon) {
    using Both = std::pair<K, decltype(detail::map_value(id, std::declval<const K&>(), std::declval<const V&>()))>;
    const Link by_id = add_step<MapLogic, K, V>(input, "id", [id](const K& key, const V& value) mutable {
        return KeyValue<Both, Kept>{{key, detail::map_value(id, key, value)}, {}};
    });
    const auto is_new = [](const Both&, const V&, bool& is_seen) { return !std::exchange(is_seen, true); };
    using Made = FilterLogic<Both, V, bool, std::remove_const_t<decltype(is_new)>>;
    const Link distinct = by_id.keyed({"deduplicate", factory<Logic, Made>(is_new)},
                                      state_spec<Both, bool>(AutomaticEncoding<bool>{}), Ttl{horizon}, read_keys<Both>);
    return add_step<MapLogic, Both, V>(distinct, "id",
                                       [](const Both& both, const V&) { return KeyValue<K, Kept>{both.first, {}}; });
}

}  // namespace keyline::detail
