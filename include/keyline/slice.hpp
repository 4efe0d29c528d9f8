#pragma once

#include <keyline/detail/typed/slice_steps.hpp>

namespace keyline {

/// `slice(entries, tables..., why, f)` calls `f(batch, snapshots...)` with a `Batch` of the entries that have come to a
/// shard since its last call, and a `Snapshot` of each table or singleton. What those hold is left to timing, and `why`
/// tells a reader of the code why that is safe.
///
/// `f` returns a `Batch`, whose entries keep their keys, times and order, or any other range. Or it takes an
/// `Emitter<Emitted>&` last; if it is generic, `Emitted` has to be given. Such outputs have the time of the batch's
/// last entry, and no key unless they are `KeyValue`s. If `f` throws, it is called again with each entry alone.
template <class Emitted = void, class Entries, class... Rest>
auto slice(const Entries& entries, const Rest&... rest) {
    constexpr std::size_t count = sizeof...(Rest);
    const std::tuple<const Rest&...> all(rest...);
    constexpr bool has_reason = [] {
        if constexpr (count >= 2)
            return std::is_convertible_v<std::tuple_element_t<count - 2, std::tuple<const Rest&...>>, std::string_view>;
        return false;
    }();
    static_assert(
        has_reason,
        "keyline: what a slice sees is left to timing; say why that is safe, in a string before the function");
    if constexpr (has_reason) {
        detail::require_reason(std::get<count - 2>(all));
        return [&]<std::size_t... Table>(std::index_sequence<Table...>) {
            return detail::slice_of<Emitted>(detail::stream_of(entries), std::get<count - 1>(all),
                                             std::get<Table>(all)...);
        }(std::make_index_sequence<count - 2>{});
    }
}

}  // namespace keyline
