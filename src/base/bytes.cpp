#include "base/bytes.hpp"

#include <limits>

namespace keyline {

void Bytes::replace(std::size_t begin, std::size_t size, std::string_view text) {
    const std::size_t after = size_ - begin - size;
    const std::size_t total = begin + text.size() + after;
    if (total > size_) resize(total);
    std::memmove(data() + begin + text.size(), data() + begin + size, after);
    std::copy(text.begin(), text.end(), data() + begin);
    resize(total);
}

void Bytes::release() {
    if (capacity_ != 0) delete[] heap_;
    size_ = capacity_ = 0;
}

void Bytes::grow(std::size_t size) {
    constexpr std::size_t most = std::numeric_limits<std::uint32_t>::max();
    if (size > most) throw Error("one value in the state of one key is over the limit of 4 GiB");
    const std::size_t wanted = std::max<std::size_t>(size, capacity_ + capacity_ / 2);
    // Allocators round up to one of four sizes in each doubling, so that room may as well be used and counted.
    const std::size_t step = std::max<std::size_t>(std::bit_floor(wanted) / 4, 16);
    const std::size_t capacity = std::min(round_up(wanted, step), most);
    char* const larger = new char[capacity];
    std::memcpy(larger, data(), size_);
    if (capacity_ != 0) delete[] heap_;
    heap_ = larger;
    capacity_ = static_cast<std::uint32_t>(capacity);
}

}  // namespace keyline
