#pragma once

#include <keyline/detail/buffer.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace keyline::detail {

/// Where one operator on one shard keeps the pieces of its large collections. They spill and are checkpointed as any
/// state is. A page that is not in memory is read at once, blocking the shard. A failed read stops the job.
class Pages {
public:
    using Id = std::array<char, 13>;

    virtual ~Pages() = default;

    virtual Id add(std::string bytes) = 0;
    /// It may be changed. The reference holds until the next call.
    virtual std::string& get(const Id& id) = 0;
    /// For a pass over many pages, which should not stay in memory.
    virtual std::string copy(const Id& id) = 0;
    virtual void erase(const Id& id) = 0;
};

/// An ordered map of bytes to bytes, as part of a key's state. A small one lies in the state. A large one is a B+-tree
/// whose root does, so that it need not fit in memory, and a change rewrites one page.
///
/// All zeros is an empty one, and it may be moved with `memcpy`. So it has no destructor: call `destroy`.
class Collection {
public:
    struct Entry {
        std::string key;
        std::string value;
    };
    /// A page, and how many of its entries are meant.
    struct Leaf {
        std::string_view page;
        std::uint32_t end = 0;
    };
    class Cursor;
    struct Root;

    std::uint64_t size() const;
    bool empty() const { return root_ == nullptr; }

    /// The view holds until the next call on any collection.
    std::optional<std::string_view> find(Pages& pages, std::string_view key) const;
    std::optional<Entry> first(Pages& pages) const;
    /// The last entry, or the last whose key is less than `before`.
    std::optional<Entry> last(Pages& pages, std::optional<std::string_view> before = {}) const;
    /// The same with all before it in its page, in place until the next call on any collection. If none, `end` is 0.
    Leaf last_leaf(Pages& pages, std::optional<std::string_view> before) const;

    /// These say whether the size changed. Their arguments must not point into a collection.
    bool put(Pages& pages, std::string_view key, std::string_view value);
    bool erase(Pages& pages, std::string_view key);
    /// Removes one page's worth of the keys in `[from, to)`, and says whether there were any.
    bool erase_some(Pages& pages, std::string_view from, std::string_view to);
    void clear(Pages& pages);

    // For the `StateType` of whatever holds it.
    void discard(Pages& pages) const;
    void destroy();
    void prefetch(bool further) const;
    std::size_t heap_bytes() const;
    void encode(Array<char>& out) const;
    /// Takes its bytes off the front of `in`. It must be empty.
    void decode(std::string_view& in);

private:
    bool remove(Pages& pages, std::string_view key, std::optional<std::string_view> to);
    Root* root_ = nullptr;
};

/// Goes through a collection in key order, with a copy of one page at a time. It may miss changes to that page.
class Collection::Cursor {
public:
    /// At the first key that is not less than `from`.
    Cursor(const Collection& collection, Pages& pages, std::string_view from = {})
        : Cursor(collection, pages, from, true) {}
    /// One that copies nothing, and so holds only until the next call on any collection. Its pages stay in memory.
    static Cursor in_place(const Collection& collection, Pages& pages, std::string_view from = {}) {
        return {collection, pages, from, false};
    }

    bool is_done() const { return index_ == count_; }
    std::string_view key() const;
    std::string_view value() const;
    void advance();

private:
    Cursor(const Collection& collection, Pages& pages, std::string_view from, bool copies);
    void seek(std::string_view from);
    std::string_view leaf() const { return copies_ ? copy_ : in_place_; }

    const Collection* collection_;
    Pages* pages_;
    bool copies_;
    std::string copy_;
    std::string_view in_place_;
    std::optional<std::string> next_leaf_;  // Where it starts.
    std::uint32_t index_ = 0;
    std::uint32_t count_ = 0;
};

}  // namespace keyline::detail
