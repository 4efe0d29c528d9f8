#pragma once

#include <keyline/detail/typed/key_bytes.hpp>
#include <keyline/detail/typed/paged.hpp>
#include <keyline/detail/typed/state_bytes.hpp>

// Members for the state of `process` that need not fit in memory. They are stored in pages, and a change rewrites one
// page. Elements go in and come out as copies. Only the operator's own functions may use them.
namespace keyline {

template <class T>
class List {
    static T decode(std::string_view bytes) { return detail::read_state<T>(bytes); }
    static T element_at(const detail::Collection::Cursor& cursor) { return decode(cursor.value()); }

public:
    using value_type = T;
    using IsPaged = void;
    using Contents = detail::Types<T>;

    std::size_t size() const { return paged_.size(); }
    bool empty() const { return size() == 0; }

    void push_back(const T& element) {
        detail::Array<char> bytes;
        detail::write_state(bytes, element);
        paged_.push_back(detail::stored::view(bytes));
    }
    void clear() { paged_.clear(); }

    // These throw `std::out_of_range` if there is no such element.
    T at(std::size_t index) const { return decode(paged_.at(index)); }
    T front() const { return at(0); }
    T back() const { return at(size() - 1); }
    void pop_front() { paged_.pop_front(); }
    void pop_back() { paged_.pop_back(); }

    /// An input range. A pass may miss changes that are made during it.
    auto begin() const { return detail::PagedIterator<T, element_at>(paged_.cursor()); }
    std::default_sentinel_t end() const { return {}; }

private:
    friend struct detail::Internals;

    detail::Paged paged_;
};

/// Ordered by key. `K` is any type that can be a stream's key.
template <class K, class V>
class Map {
    static V decode(std::string_view bytes) { return detail::read_state<V>(bytes); }
    static std::pair<K, V> entry_of(std::string_view key, std::string_view value) {
        return {detail::read_key<K>(key), decode(value)};
    }
    static std::pair<K, V> entry_of(const detail::Collection::Entry& entry) { return entry_of(entry.key, entry.value); }
    static std::pair<K, V> entry_at(const detail::Collection::Cursor& cursor) {
        return entry_of(cursor.key(), cursor.value());
    }

public:
    using value_type = std::pair<K, V>;
    using IsPaged = void;
    using Contents = detail::Types<K, V>;

    std::size_t size() const { return paged_.size(); }
    bool empty() const { return size() == 0; }

    bool contains(const K& key) const { return paged_.find(detail::stored::view(encode(key))).has_value(); }
    std::optional<V> get(const K& key) const {
        const std::optional<std::string_view> bytes = paged_.find(detail::stored::view(encode(key)));
        return bytes ? std::optional<V>(std::in_place, decode(*bytes)) : std::nullopt;
    }

    // The entries with the least and the greatest key. These throw `std::out_of_range` if there are none.
    value_type front() const { return entry_of(paged_.first()); }
    value_type back() const { return entry_of(paged_.last()); }

    /// Whether the key is new.
    bool put(const K& key, const V& value) {
        detail::Array<char> bytes;
        detail::write_state(bytes, value);
        return paged_.put(detail::stored::view(encode(key)), detail::stored::view(bytes));
    }
    /// Whether the key was there.
    bool erase(const K& key) { return paged_.erase(detail::stored::view(encode(key))); }
    void clear() { paged_.clear(); }

    /// An input range. A pass may miss changes that are made during it.
    auto begin() const { return Iterator(paged_.cursor()); }
    auto lower_bound(const K& key) const { return Iterator(paged_.cursor(detail::stored::view(encode(key)))); }
    std::default_sentinel_t end() const { return {}; }

private:
    friend struct detail::Internals;

    using Iterator = detail::PagedIterator<value_type, entry_at>;

    static detail::Array<char> encode(const K& key) {
        detail::check_key<K>();
        detail::Array<char> bytes;
        detail::write_key(bytes, key);
        return bytes;
    }

    detail::Paged paged_;
};

}  // namespace keyline
