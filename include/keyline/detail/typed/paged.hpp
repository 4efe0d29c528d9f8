#pragma once

#include <keyline/detail/collection.hpp>

#include <iterator>

namespace keyline::detail {

/// Owns the `Collection` of a `List` or a `Map`, which reaches its pages through `UsePages`. Elsewhere than in a
/// function of the operator that it belongs to, whatever needs the pages throws `Error`.
class Paged {
public:
    Paged() = default;
    Paged(Paged&& other) noexcept : collection_(std::exchange(other.collection_, {})), next_(other.next_) {}
    Paged& operator=(Paged&& other);  // NOLINT(performance-noexcept-move-constructor): it reads pages to drop them.
    ~Paged() { collection_.destroy(); }

    std::size_t size() const { return collection_.size(); }
    void clear();
    Collection::Cursor cursor(std::string_view from = {}) const;

    // As a map.
    std::optional<std::string_view> find(std::string_view key) const;
    bool put(std::string_view key, std::string_view value);
    bool erase(std::string_view key);
    // These throw `std::out_of_range` if it is empty.
    Collection::Entry first() const;
    Collection::Entry last() const;

    // As a list, whose keys are consecutive numbers. These throw `std::out_of_range` if there is no such element.
    std::string_view at(std::size_t index) const;
    void push_back(std::string_view value);
    /// For a list that grows at both ends, and never by `push_back`.
    void push(bool at_front, std::string_view value);
    void pop_front();
    void pop_back();

    void discard(Pages& pages) const { collection_.discard(pages); }
    std::size_t heap_bytes() const { return collection_.heap_bytes(); }
    void encode(Array<char>& out) const;
    void decode(std::string_view& in);

private:
    std::string key_of(std::size_t index) const;

    Collection collection_;
    std::uint64_t next_ = 0;  // The key after a list's last.
};

/// An input iterator that decodes each entry with `Decode`, and ends at `std::default_sentinel`.
template <class T, T (*Decode)(const Collection::Cursor&)>
class PagedIterator {
public:
    using value_type = T;
    using difference_type = std::ptrdiff_t;

    explicit PagedIterator(Collection::Cursor cursor) : cursor_(std::move(cursor)) {}

    T operator*() const { return Decode(cursor_); }
    PagedIterator& operator++() {
        cursor_.advance();
        return *this;
    }
    void operator++(int) { cursor_.advance(); }
    bool operator==(std::default_sentinel_t) const { return cursor_.is_done(); }

private:
    Collection::Cursor cursor_;
};

}  // namespace keyline::detail
