#include "base/page.hpp"

#include <algorithm>

namespace keyline::page {
namespace {

constexpr std::size_t width = sizeof(Index);

void set_number(std::string& page, std::size_t place, std::size_t number) {
    const auto narrow = static_cast<Index>(number);
    std::memcpy(page.data() + place * width, &narrow, width);
}

void shift_ends(std::string& page, Index from, Index by) {
    char* const numbers = page.data();
    for (std::size_t place = from + 1, last = count(page); place <= last; ++place) {
        Index end = 0;
        std::memcpy(&end, numbers + place * width, width);
        end += by;
        std::memcpy(numbers + place * width, &end, width);
    }
}

/// Keys are mostly short, and differ in their first words, for which a call of `memcmp` costs more than the comparison.
[[gnu::always_inline]] inline bool is_less(std::string_view a, std::string_view b) {
    const std::size_t common = std::min(a.size(), b.size());
    if (common < 8 || common > 32) return a < b;
    for (std::size_t at = 0;; at = std::min(at + 8, common - 8)) {
        std::string_view in_a = a.substr(at);
        std::string_view in_b = b.substr(at);
        const std::uint64_t of_a = ordered::read_word(in_a);
        const std::uint64_t of_b = ordered::read_word(in_b);
        if (of_a != of_b) return of_a < of_b;
        if (at == common - 8) return a.size() < b.size();
    }
}

Index start_of(std::string_view page, Index index) { return index == 0 ? 0 : number_at(page, index); }

}  // namespace

Index lower_bound(std::string_view page, std::string_view wanted) {
    Index high = count(page);
    if (high == 0 || is_less(key(page, high - 1), wanted)) return high;  // Most collections grow at their end.
    if (!is_less(key(page, 0), wanted)) return 0;                        // And many are read from their start.
    // The search jumps about, and would wait for each line in turn.
    for (std::size_t at = 0; at < std::min<std::size_t>(page.size(), 4096); at += 64)
        __builtin_prefetch(page.data() + at);
    Index low = 0;
    for (Index left = high - 1; left > 1; left -= left / 2)
        low += is_less(key(page, low + left / 2), wanted) ? left / 2 : 0;
    return low + 1;
}

void insert(std::string& page, Index index, std::string_view key, std::string_view value) {
    Array<char> long_size;
    const auto short_size = static_cast<char>(key.size());
    if (key.size() >= 0x80) stored::write_count(long_size, key.size());
    const std::string_view key_size = long_size.empty() ? std::string_view(&short_size, 1) : stored::view(long_size);
    const std::size_t size = key_size.size() + key.size() + value.size();
    if (page.size() + size > UINT32_MAX / 2) throw Error("an element of a collection is over the limit of 2 GiB");

    const Index entries = count(page);
    const std::size_t old_size = std::max(page.size(), width);
    const Index start = start_of(page, index);
    const std::size_t at = (entries + 1) * width + start;
    page.resize(old_size + width + size);
    char* const bytes = page.data();
    std::memmove(bytes + at + width + size, bytes + at, old_size - at);
    std::memmove(bytes + (index + 2) * width, bytes + (index + 1) * width, at - (index + 1) * width);
    char* next = std::ranges::copy(key_size, bytes + at + width).out;
    for (const std::string_view part : {key, value}) {
        if (!part.empty()) detail::copy_bytes(std::exchange(next, next + part.size()), part.data(), part.size());
    }
    set_number(page, 0, entries + 1);
    set_number(page, index + 1, start);
    shift_ends(page, index, static_cast<Index>(size));
}

void erase(std::string& page, Index index, Index entries) {
    const Index size = start_of(page, index + entries) - start_of(page, index);
    page.erase(entry(page, index).data() - page.data(), size);
    page.erase((index + 1) * width, entries * width);
    set_number(page, 0, count(page) - entries);
    shift_ends(page, index, -size);
}

std::string slice(std::string_view page, Index begin, Index end) {
    const Index start = start_of(page, begin);
    std::string part(page.substr(begin * width, (end - begin + 1) * width));
    part += page.substr((count(page) + 1) * width + start, start_of(page, end) - start);
    set_number(part, 0, end - begin);
    shift_ends(part, 0, -start);
    return part;
}

void check(std::string_view page) {
    if (page.size() < width || count(page) == 0 || count(page) >= page.size() / width) stored::throw_malformed();
    if ((count(page) + 1) * width + number_at(page, count(page)) != page.size()) stored::throw_malformed();
    for (Index index = 0; index < count(page); ++index) {
        if (start_of(page, index) >= number_at(page, index + 1)) stored::throw_malformed();
    }
}

}  // namespace keyline::page
