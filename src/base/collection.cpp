#include "base/page.hpp"

#include <keyline/detail/collection.hpp>

#include <algorithm>
#include <new>
#include <span>
#include <utility>

// An inner page has the least key that each child may hold, and the child's id. Its first key is empty, so that any key
// has a child. A page is removed when it is empty; pages are never joined.
namespace keyline::detail {

/// The root's page follows this in the same block, so that a small collection is one wait for memory away.
struct Collection::Root {
    static Root* make(std::size_t capacity) {
        auto* const root = new (::operator new(sizeof(Root) + capacity)) Root;
        root->capacity = static_cast<std::uint32_t>(capacity);
        std::memset(root->data(), 0, sizeof(page::Index));
        return root;
    }

    char* data() { return reinterpret_cast<char*>(this + 1); }
    std::string_view page() { return {data(), bytes}; }

    std::uint64_t size : 56 = 0;
    std::uint64_t height : 8 = 0;  // 0 if the root is the only page.
    std::uint32_t bytes = 0;
    std::uint32_t capacity = 0;
};

namespace {

using Root = Collection::Root;

constexpr std::size_t page_bytes = 2048;
constexpr std::size_t line_bytes = 64;

Pages::Id child_id(std::string_view inner, page::Index index) {
    Pages::Id id;
    const std::string_view entry = page::entry(inner, index);
    if (entry.size() < id.size()) stored::throw_malformed();
    std::memcpy(id.data(), entry.data() + entry.size() - id.size(), id.size());
    return id;
}

std::string_view as_bytes(const Pages::Id& id) { return {id.data(), id.size()}; }

page::Index child_for(std::string_view inner, std::string_view key) {
    const page::Index after = page::lower_bound(inner, key);
    return after == 0 || (after < page::count(inner) && page::key(inner, after) == key) ? after : after - 1;
}

/// A page where it lies now, in a root or among the others. It holds until the next call of `Pages`.
class Place {
public:
    explicit Place(Root*& root) : root_(&root) {}
    explicit Place(std::string& page) : page_(&page) {}

    operator std::string_view() const { return root_ != nullptr ? (*root_)->page() : *page_; }

    void insert(page::Index index, std::string_view key, std::string_view value) {
        page::insert(resize(page::size_with(*this, key, value)), index, key, value);
    }
    void erase(page::Index index, page::Index entries = 1) { resize(page::erase(bytes(), index, entries)); }

    void blank_first_key() {
        const Pages::Id first = child_id(*this, 0);
        erase(0);
        insert(0, {}, as_bytes(first));
    }

    std::span<char> bytes() const {
        return root_ != nullptr ? std::span((*root_)->data(), (*root_)->bytes) : std::span(*page_);
    }

private:
    std::span<char> resize(std::size_t size) {
        if (size > (root_ != nullptr ? (*root_)->capacity : page_->capacity())) grow(size);
        if (root_ != nullptr) {
            (*root_)->bytes = static_cast<std::uint32_t>(size);
        } else {
            page_->resize(size);
        }
        return bytes();
    }

    /// Doubling would waste half of a page that is about to be split.
    void grow(std::size_t size) {
        const std::string_view old = *this;
        const std::size_t capacity = std::max(size, std::min(size + old.size() / 2, page_bytes + size - old.size()));
        if (root_ == nullptr) {
            std::string larger;
            larger.reserve(capacity);
            *page_ = std::move(larger.assign(old));
            return;
        }
        Root* const larger = Root::make(capacity);
        larger->size = (*root_)->size;
        larger->height = (*root_)->height;
        std::ranges::copy(old, larger->data());
        ::operator delete(std::exchange(*root_, larger));
    }

    Root** root_ = nullptr;
    std::string* page_ = nullptr;
};

/// A page, which is found anew each time because any call of `Pages` may move it.
struct Node {
    Place place() const { return root != nullptr ? Place(*root) : Place(pages.get(id)); }
    Node child(std::string_view inner, page::Index index) const {
        return {pages, nullptr, child_id(inner, index), height - 1};
    }

    Pages& pages;
    Root** root;
    Pages::Id id;
    unsigned height;
};

Node node_of(Pages& pages, Root*& root) { return {pages, &root, {}, static_cast<unsigned>(root->height)}; }

/// Gives a root, which may be null, another page.
void replant(Root*& root, std::string_view bytes, unsigned height) {
    Root* const fresh = Root::make(bytes.size());
    fresh->size = root != nullptr ? root->size : 0;
    fresh->height = height;
    fresh->bytes = fresh->capacity;
    std::ranges::copy(bytes, fresh->data());
    ::operator delete(std::exchange(root, fresh));
}

/// The upper part of a page that has been split.
struct Sibling {
    std::string first_key;
    Pages::Id id;
};

std::optional<Sibling> insert_into(const Node& node, Place bytes, page::Index index, std::string_view key,
                                   std::string_view value) {
    bytes.insert(index, key, value);
    const page::Index count = page::count(bytes);
    if (bytes.bytes().size() <= page_bytes || count < (node.height == 0 ? 2 : 4)) return std::nullopt;
    // A page that grows at its end stays full.
    const page::Index middle = index + 1 == count ? index : count / 2;
    std::string upper = page::slice(bytes, middle, count);
    bytes.erase(middle, count - middle);
    std::string first_key(page::key(upper, 0));
    if (node.height != 0) {
        Place(upper).blank_first_key();
    } else {
        // Only as much as tells the leaves apart, since long keys would leave an inner page few children.
        const auto differs = std::ranges::mismatch(first_key, page::key(bytes, middle - 1)).in1 - first_key.begin();
        first_key.resize(std::min(first_key.size(), std::max<std::size_t>(differs + 1, sizeof(std::uint64_t))));
    }
    return Sibling{std::move(first_key), node.pages.add(std::move(upper))};
}

std::optional<Sibling> put_under(const Node& node, std::string_view key, std::string_view value, bool& is_new) {
    Place bytes = node.place();
    if (node.height != 0) {
        const page::Index index = child_for(bytes, key);
        const std::optional<Sibling> sibling = put_under(node.child(bytes, index), key, value, is_new);
        if (!sibling) return std::nullopt;
        return insert_into(node, node.place(), index + 1, sibling->first_key, as_bytes(sibling->id));
    }
    const page::Index index = page::lower_bound(bytes, key);
    is_new = index == page::count(bytes) || page::key(bytes, index) != key;
    if (!is_new && page::value(bytes, index).size() == value.size()) {
        std::ranges::copy(value, bytes.bytes().begin() + (page::value(bytes, index).data() - bytes.bytes().data()));
        return std::nullopt;
    }
    if (!is_new) bytes.erase(index);
    return insert_into(node, bytes, index, key, value);
}

/// Removes `key`, or with `to` the first leaf's worth of the keys from it up to that. Says whether the page is now
/// empty.
bool erase_under(const Node& node, std::string_view key, std::optional<std::string_view> to, page::Index& erased) {
    Place bytes = node.place();
    if (node.height == 0) {
        const page::Index index = page::lower_bound(bytes, key);
        if (index == page::count(bytes)) return false;
        erased = to ? std::max(page::lower_bound(bytes, *to), index) - index : page::key(bytes, index) == key ? 1 : 0;
        if (erased != 0) bytes.erase(index, erased);
        return page::count(bytes) == 0;
    }
    for (page::Index index = child_for(bytes, key);; ++index) {
        const bool may_go_on = to && index + 1 < page::count(bytes) && page::is_less(page::key(bytes, index + 1), *to);
        const Node child = node.child(bytes, index);
        if (erase_under(child, key, to, erased)) {
            node.pages.erase(child.id);
            bytes = node.place();
            bytes.erase(index);
            if (index == 0 && page::count(bytes) != 0) bytes.blank_first_key();
            return page::count(bytes) == 0;
        }
        if (erased != 0 || !may_go_on) return false;
        bytes = node.place();
    }
}

Collection::Entry entry_at(std::string_view leaf, page::Index index) {
    return {std::string(page::key(leaf, index)), std::string(page::value(leaf, index))};
}

Collection::Leaf leaf_under(const Node& node, std::optional<std::string_view> before) {
    const std::string_view bytes = node.place();
    page::Index end = before ? page::lower_bound(bytes, *before) : page::count(bytes);
    if (node.height == 0) return {bytes, end};
    for (; end != 0; --end) {
        if (const auto leaf = leaf_under(node.child(node.place(), end - 1), before); leaf.end != 0) return leaf;
    }
    return {};
}

void discard_under(Pages& pages, std::string_view inner, unsigned height) {
    for (page::Index index = 0; height != 0 && index < page::count(inner); ++index) {
        const Pages::Id id = child_id(inner, index);
        if (height > 1) discard_under(pages, pages.copy(id), height - 1);
        pages.erase(id);
    }
}

}  // namespace

std::uint64_t Collection::size() const { return empty() ? 0 : root_->size; }

std::optional<std::string_view> Collection::find(Pages& pages, std::string_view key) const {
    if (empty()) return std::nullopt;
    std::string_view bytes = root_->page();
    for (unsigned height = root_->height; height != 0; --height)
        bytes = pages.get(child_id(bytes, child_for(bytes, key)));
    const page::Index index = page::lower_bound(bytes, key);
    if (index == page::count(bytes) || page::key(bytes, index) != key) return std::nullopt;
    return page::value(bytes, index);
}

std::optional<Collection::Entry> Collection::first(Pages& pages) const {
    if (empty()) return std::nullopt;
    std::string_view bytes = root_->page();
    for (unsigned height = root_->height; height != 0; --height) bytes = pages.get(child_id(bytes, 0));
    return entry_at(bytes, 0);
}

std::optional<Collection::Entry> Collection::last(Pages& pages, std::optional<std::string_view> before) const {
    const Leaf leaf = last_leaf(pages, before);
    return leaf.end == 0 ? std::nullopt : std::optional(entry_at(leaf.page, leaf.end - 1));
}

Collection::Leaf Collection::last_leaf(Pages& pages, std::optional<std::string_view> before) const {
    Root* root = root_;
    return empty() ? Leaf{} : leaf_under(node_of(pages, root), before);
}

bool Collection::put(Pages& pages, std::string_view key, std::string_view value) {
    if (empty()) root_ = Root::make(page::size_with({}, key, value));
    bool is_new = false;
    if (const std::optional<Sibling> upper = put_under(node_of(pages, root_), key, value, is_new)) {
        const Pages::Id lower = pages.add(std::string(root_->page()));
        std::string inner;
        Place(inner).insert(0, {}, as_bytes(lower));
        Place(inner).insert(1, upper->first_key, as_bytes(upper->id));
        replant(root_, inner, root_->height + 1);
    }
    root_->size += is_new ? 1 : 0;
    return is_new;
}

bool Collection::erase(Pages& pages, std::string_view key) { return remove(pages, key, std::nullopt); }

bool Collection::erase_some(Pages& pages, std::string_view from, std::string_view to) {
    return remove(pages, from, to);
}

bool Collection::remove(Pages& pages, std::string_view key, std::optional<std::string_view> to) {
    if (empty()) return false;
    page::Index erased = 0;
    if (erase_under(node_of(pages, root_), key, to, erased)) {
        destroy();
        return true;
    }
    while (root_->height != 0 && page::count(root_->page()) == 1) {
        const Pages::Id only = child_id(root_->page(), 0);
        replant(root_, pages.get(only), root_->height - 1);
        pages.erase(only);
    }
    root_->size -= erased;
    return erased != 0;
}

void Collection::clear(Pages& pages) {
    discard(pages);
    destroy();
}

void Collection::discard(Pages& pages) const {
    if (!empty()) discard_under(pages, root_->page(), root_->height);
}

void Collection::prefetch(bool further) const {
    if (empty()) return;
    const std::size_t end = further ? std::min<std::size_t>(sizeof(Root) + root_->bytes, 8 * line_bytes) : line_bytes;
    for (std::size_t at = further ? 2 * line_bytes : 0; at < end + line_bytes; at += line_bytes)
        __builtin_prefetch(reinterpret_cast<const char*>(root_) + at);
}

void Collection::destroy() { ::operator delete(std::exchange(root_, nullptr)); }

std::size_t Collection::heap_bytes() const { return empty() ? 0 : sizeof(Root) + root_->capacity + 32; }

void Collection::encode(Array<char>& out) const {
    stored::write_count(out, size());
    if (empty()) return;
    stored::write_count(out, root_->height);
    stored::write_text(out, root_->page());
}

void Collection::decode(std::string_view& in) {
    const std::uint64_t size = stored::read_count(in);
    if (size == 0) return;
    const auto height = static_cast<unsigned>(stored::read_count(in));
    const std::string_view bytes = stored::read_text(in);
    page::check(bytes);
    replant(root_, bytes, height);
    root_->size = size;
}

Collection::Cursor::Cursor(const Collection& collection, Pages& pages, std::string_view from, bool copies)
    : collection_(&collection), pages_(&pages), copies_(copies) {
    seek(from);
}

std::string_view Collection::Cursor::key() const { return page::key(leaf(), index_); }
std::string_view Collection::Cursor::value() const { return page::value(leaf(), index_); }

void Collection::Cursor::advance() {
    if (++index_ == count_ && next_leaf_) seek(*std::exchange(next_leaf_, {}));
}

void Collection::Cursor::seek(std::string_view from) {
    index_ = count_ = 0;
    if (collection_->empty()) return;
    std::string_view inner = collection_->root_->page();
    if (copies_ && collection_->root_->height == 0) copy_ = inner;
    for (unsigned height = collection_->root_->height; height != 0; --height) {
        const page::Index child = child_for(inner, from);
        if (child + 1 < page::count(inner)) next_leaf_ = page::key(inner, child + 1);
        if (copies_ && height == 1) {
            copy_ = pages_->copy(child_id(inner, child));
        } else {
            inner = pages_->get(child_id(inner, child));
        }
    }
    in_place_ = inner;
    count_ = page::count(leaf());
    index_ = page::lower_bound(leaf(), from);
    if (is_done() && next_leaf_) seek(*std::exchange(next_leaf_, {}));
}

}  // namespace keyline::detail
