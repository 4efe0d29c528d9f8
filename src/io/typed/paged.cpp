#include <keyline/detail/typed/aggregator.hpp>
#include <keyline/detail/typed/paged.hpp>
#include <keyline/error.hpp>

namespace keyline::detail {
namespace {

thread_local Pages* current_pages = nullptr;

Pages& pages() {
    if (current_pages == nullptr)
        throw Error("a kl::List or kl::Map can be used only in a function of the operator whose state it is");
    return *current_pages;
}

std::string list_key(std::uint64_t number) {
    const std::uint64_t big_endian = __builtin_bswap64(number);
    return {reinterpret_cast<const char*>(&big_endian), sizeof big_endian};
}

Collection::Entry present(std::optional<Collection::Entry> entry) {
    if (!entry) throw std::out_of_range("the kl::Map is empty");
    return std::move(*entry);
}

}  // namespace

UsePages::UsePages(Pages* pages) : before_(std::exchange(current_pages, pages)) {}

UsePages::~UsePages() { current_pages = before_; }

Paged& Paged::operator=(Paged&& other) {  // NOLINT(performance-noexcept-move-constructor)
    if (this == &other) return *this;
    clear();
    collection_ = std::exchange(other.collection_, {});
    next_ = other.next_;
    return *this;
}

void Paged::clear() {
    if (!collection_.empty()) collection_.clear(pages());
}

Collection::Cursor Paged::cursor(std::string_view from) const { return {collection_, pages(), from}; }

std::optional<std::string_view> Paged::find(std::string_view key) const { return collection_.find(pages(), key); }

bool Paged::put(std::string_view key, std::string_view value) { return collection_.put(pages(), key, value); }

bool Paged::erase(std::string_view key) { return collection_.erase(pages(), key); }

Collection::Entry Paged::first() const { return present(collection_.first(pages())); }

Collection::Entry Paged::last() const { return present(collection_.last(pages())); }

std::string Paged::key_of(std::size_t index) const {
    if (index >= size()) throw std::out_of_range("the kl::List has no such element");
    return list_key(next_ - size() + index);
}

std::string_view Paged::at(std::size_t index) const { return *find(key_of(index)); }

void Paged::push_back(std::string_view value) {
    put(list_key(next_), value);
    ++next_;
}

void Paged::push(bool at_front, std::string_view value) {
    if (size() == 0) next_ = std::uint64_t{1} << 62U;
    if (at_front)
        put(list_key(next_ - size() - 1), value);
    else
        push_back(value);
}

void Paged::pop_front() { erase(key_of(0)); }

void Paged::pop_back() {
    erase(key_of(size() - 1));
    --next_;
}

void Paged::encode(Array<char>& out) const {
    stored::write_count(out, next_);
    collection_.encode(out);
}

void Paged::decode(std::string_view& in) {
    next_ = stored::read_count(in);
    collection_.decode(in);
}

}  // namespace keyline::detail
