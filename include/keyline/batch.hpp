#pragma once

#include <keyline/detail/typed/packing.hpp>
#include <keyline/detail/typed/sameness.hpp>
#include <keyline/error.hpp>

// What the function of a slice gets. Both are valid only during its call.
namespace keyline {

namespace detail {
struct SliceAccess;
}

template <class K, class V>
class Snapshot;

/// The entries of one slice, or what has been made of them: a range of `KeyValue`s in source order. Its functions take
/// `(value)` or `(key, value)`.
template <class K, class V>
class Batch {
public:
    using value_type = KeyValue<K, V>;

    auto begin() const { return entries_.begin(); }
    auto end() const { return entries_.end(); }
    std::size_t size() const { return entries_.size(); }
    bool empty() const { return entries_.empty(); }

    /// The key's first value in the batch. It looks through all.
    std::optional<V> get(const K& key) const {
        for (const value_type& entry : entries_) {
            if (detail::is_same_key(entry.key, key)) return std::optional<V>(std::in_place, entry.value);
        }
        return std::nullopt;
    }

    /// The entries keep their keys until the slice gives them out, when a value that is a `KeyValue` sets a new one.
    template <class F>
    auto map(F f) const {
        return convert([&](const value_type& entry, std::size_t) {
            using Result = decltype(detail::map_value(f, entry.key, entry.value));
            return std::optional<Result>(std::in_place, detail::map_value(f, entry.key, entry.value));
        });
    }
    template <class F>
    auto filter_map(F f) const {
        return convert(
            [&](const value_type& entry, std::size_t) { return detail::map_optional(f, entry.key, entry.value); });
    }
    template <class F>
    Batch filter(F f) const {
        return convert([&](const value_type& entry, std::size_t) {
            return detail::passes(f, entry.key, entry.value) ? std::optional<V>(std::in_place, entry.value)
                                                             : std::nullopt;
        });
    }

    /// Pairs each value with the singleton's. While that has none, it takes `otherwise`, or else throws `Error`.
    template <class T>
    Batch<K, std::pair<V, T>> cross_singleton(const Snapshot<NoKey, T>& singleton,
                                              std::type_identity_t<std::optional<T>> otherwise = {}) const {
        if (std::optional<T> value = singleton.get()) otherwise = std::move(value);
        if (!otherwise && !empty())
            throw Error("the singleton has no value yet; give cross_singleton one to use until it has");
        return convert([&](const value_type& entry, std::size_t) {
            return std::optional(std::pair<V, T>(entry.value, *otherwise));
        });
    }

    /// Pairs each value with its key's row. An entry whose key has none is dropped.
    template <class Row>
    Batch<K, std::pair<V, Row>> join_keyed_singleton(const Snapshot<K, Row>& table) const {
        return convert([&](const value_type& entry, std::size_t row) {
            std::optional<Row> found = table.at(row);
            return found ? std::optional(std::pair<V, Row>(entry.value, std::move(*found))) : std::nullopt;
        });
    }

private:
    template <class, class>
    friend class Batch;
    friend struct detail::SliceAccess;

    /// `make(entry, row)` returns an optional value.
    template <class Make>
    auto convert(Make make) const {
        Batch<K, typename std::invoke_result_t<Make&, const value_type&, std::size_t>::value_type> made;
        made.entries_.reserve(size());
        for (std::size_t i = 0; i < size(); ++i) {
            auto value = make(entries_[i], rows_[i]);
            if (!value) continue;
            made.entries_.push_back({entries_[i].key, std::move(*value)});
            made.rows_.push_back(rows_[i]);
        }
        return made;
    }

    std::vector<value_type> entries_;
    detail::Array<std::uint32_t> rows_;  // Of the slice, that each entry comes from.
};

/// A table or a singleton as it is during one slice.
template <class K, class V>
class Snapshot {
public:
    using Key = K;

    /// Throws `Error` unless the key is in the batch, as any other may be on another shard.
    std::optional<V> get(const K& key) const {
        if constexpr (std::is_same_v<K, NoKey>)
            return get();
        else
            return at(rows_.row_of(detail::stored::view(detail::bytes_of_key(key))));
    }
    /// A singleton's value.
    std::optional<V> get() const
        requires std::is_same_v<K, NoKey>
    {
        return at(rows_.first());
    }

    /// Pairs the row of each entry's key with the entry's value. An entry whose key has none is dropped.
    template <class T>
    Batch<K, std::pair<V, T>> join_keyed_stream(const Batch<K, T>& batch) const {
        return batch.join_keyed_singleton(*this).map(
            [](const std::pair<T, V>& sides) { return std::pair<V, T>(sides.second, sides.first); });
    }
    template <class T>
    Batch<K, std::pair<V, T>> join_keyed_singleton(const Batch<K, T>& batch) const {
        return join_keyed_stream(batch);
    }

private:
    friend struct detail::Internals;

    Snapshot(const detail::SliceRows& rows, std::size_t part) : rows_(rows), part_(part) {}

    template <class, class>
    friend class Batch;

    std::optional<V> at(std::size_t row) const { return detail::unpack_optional<V>(rows_.found(part_, row)); }

    const detail::SliceRows& rows_;
    std::size_t part_;
};

}  // namespace keyline
