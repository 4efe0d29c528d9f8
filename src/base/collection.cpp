#include "base/page.hpp"

#include <keyline/detail/collection.hpp>

#include <algorithm>

// An inner page has the least key that each child may hold, and the child's id. Its first key is empty, so that any key
// has a child. A page is removed when it is empty; pages are never joined.
namespace keyline::detail {

struct Collection::Root {
    std::string page;
    std::uint64_t size = 0;
    unsigned height = 0;  // 0 if the root is the only page.
};

namespace {

constexpr std::size_t page_bytes = 2048;

Pages::Id child_id(std::string_view inner, page::Index index) {
    Pages::Id id;
    std::string_view value = page::value(inner, index);
    std::memcpy(id.data(), stored::read_bytes(value, id.size()).data(), id.size());
    return id;
}

std::string_view as_bytes(const Pages::Id& id) { return {id.data(), id.size()}; }

page::Index child_for(std::string_view inner, std::string_view key) {
    const page::Index after = page::lower_bound(inner, key);
    return after == 0 || (after < page::count(inner) && page::key(inner, after) == key) ? after : after - 1;
}

void blank_first_key(std::string& inner) {
    const Pages::Id first = child_id(inner, 0);
    page::erase(inner, 0);
    page::insert(inner, 0, {}, as_bytes(first));
}

/// A page, which is found anew each time because any call of `Pages` may move it.
struct Node {
    std::string& bytes() const { return root != nullptr ? *root : pages.get(id); }
    Node child(std::string_view inner, page::Index index) const {
        return {pages, nullptr, child_id(inner, index), height - 1};
    }

    Pages& pages;
    std::string* root;
    Pages::Id id;
    unsigned height;
};

/// The upper part of a page that has been split.
struct Sibling {
    std::string first_key;
    Pages::Id id;
};

std::optional<Sibling> insert_into(const Node& node, std::string& bytes, page::Index index, std::string_view key,
                                   std::string_view value) {
    // A string would double its memory, just as the page is about to be split.
    const std::size_t needed = bytes.size() + key.size() + value.size() + 16;
    if (needed > bytes.capacity() && needed > page_bytes / 4) {
        std::string larger;
        larger.reserve(std::max(needed, std::min(2 * needed, page_bytes + needed - bytes.size())));
        bytes = std::move(larger.assign(bytes));
    }
    page::insert(bytes, index, key, value);
    const page::Index count = page::count(bytes);
    if (bytes.size() <= page_bytes || count < (node.height == 0 ? 2 : 4)) return std::nullopt;
    // A page that grows at its end stays full.
    const page::Index middle = index + 1 == count ? index : count / 2;
    std::string upper = page::slice(bytes, middle, count);
    bytes = page::slice(bytes, 0, middle);
    std::string first_key(page::key(upper, 0));
    if (node.height != 0) blank_first_key(upper);
    return Sibling{std::move(first_key), node.pages.add(std::move(upper))};
}

std::optional<Sibling> put_under(const Node& node, std::string_view key, std::string_view value, bool& is_new) {
    std::string& bytes = node.bytes();
    if (node.height != 0) {
        const page::Index index = child_for(bytes, key);
        const std::optional<Sibling> sibling = put_under(node.child(bytes, index), key, value, is_new);
        if (!sibling) return std::nullopt;
        return insert_into(node, node.bytes(), index + 1, sibling->first_key, as_bytes(sibling->id));
    }
    const page::Index index = page::lower_bound(bytes, key);
    is_new = index == page::count(bytes) || page::key(bytes, index) != key;
    if (!is_new && page::value(bytes, index).size() == value.size()) {
        std::ranges::copy(value, bytes.begin() + (page::value(bytes, index).data() - bytes.data()));
        return std::nullopt;
    }
    if (!is_new) page::erase(bytes, index);
    return insert_into(node, bytes, index, key, value);
}

/// Removes `key`, or with `to` all from it up to that in its leaf. Says whether the page is now empty.
bool erase_under(const Node& node, std::string_view key, std::optional<std::string_view> to, page::Index& erased) {
    std::string* bytes = &node.bytes();
    if (node.height == 0) {
        const page::Index index = page::lower_bound(*bytes, key);
        const bool is_there = index != page::count(*bytes) && page::key(*bytes, index) == key;
        erased = !is_there ? 0 : to ? page::lower_bound(*bytes, *to) - index : 1;
        if (erased != 0) page::erase(*bytes, index, erased);
        return page::count(*bytes) == 0;
    }
    const page::Index index = child_for(*bytes, key);
    const Node child = node.child(*bytes, index);
    if (!erase_under(child, key, to, erased)) return false;
    node.pages.erase(child.id);
    bytes = &node.bytes();
    page::erase(*bytes, index);
    if (index == 0 && page::count(*bytes) != 0) blank_first_key(*bytes);
    return page::count(*bytes) == 0;
}

Collection::Entry entry_at(std::string_view leaf, page::Index index) {
    return {std::string(page::key(leaf, index)), std::string(page::value(leaf, index))};
}

std::optional<Collection::Entry> last_under(const Node& node, std::optional<std::string_view> before) {
    page::Index end = before ? page::lower_bound(node.bytes(), *before) : page::count(node.bytes());
    if (node.height == 0) return end == 0 ? std::nullopt : std::optional(entry_at(node.bytes(), end - 1));
    for (; end != 0; --end) {
        if (auto found = last_under(node.child(node.bytes(), end - 1), before)) return found;
    }
    return std::nullopt;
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
    std::string_view bytes = root_->page;
    for (unsigned height = root_->height; height != 0; --height)
        bytes = pages.get(child_id(bytes, child_for(bytes, key)));
    const page::Index index = page::lower_bound(bytes, key);
    if (index == page::count(bytes) || page::key(bytes, index) != key) return std::nullopt;
    return page::value(bytes, index);
}

std::optional<Collection::Entry> Collection::first(Pages& pages) const {
    if (empty()) return std::nullopt;
    std::string_view bytes = root_->page;
    for (unsigned height = root_->height; height != 0; --height) bytes = pages.get(child_id(bytes, 0));
    return entry_at(bytes, 0);
}

std::optional<Collection::Entry> Collection::last(Pages& pages, std::optional<std::string_view> before) const {
    return empty() ? std::nullopt : last_under({pages, &root_->page, {}, root_->height}, before);
}

bool Collection::put(Pages& pages, std::string_view key, std::string_view value) {
    if (empty()) root_ = new Root;
    bool is_new = false;
    if (const std::optional<Sibling> upper = put_under({pages, &root_->page, {}, root_->height}, key, value, is_new)) {
        const Pages::Id lower = pages.add(std::exchange(root_->page, {}));
        page::insert(root_->page, 0, {}, as_bytes(lower));
        page::insert(root_->page, 1, upper->first_key, as_bytes(upper->id));
        ++root_->height;
    }
    root_->size += is_new ? 1 : 0;
    return is_new;
}

bool Collection::erase(Pages& pages, std::string_view key) { return remove(pages, key, std::nullopt); }

bool Collection::erase_some(Pages& pages, std::string_view from, std::string_view to) {
    const Cursor first = Cursor::in_place(*this, pages, from);
    return !first.is_done() && first.key() < to && remove(pages, std::string(first.key()), to);
}

bool Collection::remove(Pages& pages, std::string_view key, std::optional<std::string_view> to) {
    if (empty()) return false;
    page::Index erased = 0;
    if (erase_under({pages, &root_->page, {}, root_->height}, key, to, erased)) {
        destroy();
        return true;
    }
    for (; root_->height != 0 && page::count(root_->page) == 1; --root_->height) {
        const Pages::Id only = child_id(root_->page, 0);
        root_->page = pages.get(only);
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
    if (!empty()) discard_under(pages, root_->page, root_->height);
}

void Collection::prefetch(bool further) const {
    if (!empty()) __builtin_prefetch(further ? static_cast<const void*>(root_->page.data()) : root_);
}

void Collection::destroy() { delete std::exchange(root_, nullptr); }

std::size_t Collection::heap_bytes() const { return empty() ? 0 : sizeof(Root) + root_->page.capacity() + 32; }

void Collection::encode(Array<char>& out) const {
    stored::write_count(out, size());
    if (empty()) return;
    stored::write_count(out, root_->height);
    stored::write_text(out, root_->page);
}

void Collection::decode(std::string_view& in) {
    const std::uint64_t size = stored::read_count(in);
    if (size == 0) return;
    const auto height = static_cast<unsigned>(stored::read_count(in));
    const std::string_view bytes = stored::read_text(in);
    page::check(bytes);
    root_ = new Root{std::string(bytes), size, height};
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
    std::string_view inner = collection_->root_->page;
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
