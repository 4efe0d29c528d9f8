#pragma once

#include "base/names.hpp"

#include <algorithm>

namespace keyline {

/// A growing string for states: all zeros is an empty one, and it may be moved with `memcpy`. Its owner must `release`
/// it.
class Bytes {
public:
    std::size_t size() const { return size_; }
    char* data() { return capacity_ == 0 ? local_ : heap_; }
    operator std::string_view() const { return {capacity_ == 0 ? local_ : heap_, size_}; }
    /// With what the allocator keeps for itself.
    std::size_t heap_bytes() const { return capacity_ == 0 ? 0 : capacity_ + 2 * sizeof heap_; }

    template <class T>
    std::span<T> as() {
        return {reinterpret_cast<T*>(data()), size_ / sizeof(T)};
    }
    template <class T>
    std::span<const T> as() const {
        return {reinterpret_cast<const T*>(std::string_view(*this).data()), size_ / sizeof(T)};
    }

    /// New bytes are uninitialised.
    void resize(std::size_t size) {
        if (size > std::max<std::size_t>(capacity_, sizeof local_)) grow(size);
        size_ = static_cast<std::uint32_t>(size);
    }
    Bytes& operator=(std::string_view text) {
        resize(text.size());
        std::copy(text.begin(), text.end(), data());
        return *this;
    }
    /// Puts `text` in the place of the `size` bytes from `begin`.
    void replace(std::size_t begin, std::size_t size, std::string_view text);
    void append(std::string_view text) { replace(size_, 0, text); }
    void release();

private:
    void grow(std::size_t size);

    std::uint32_t size_;
    std::uint32_t capacity_;  // 0 while the bytes are local.
    union {
        char* heap_;
        char local_[16];
    };
};

}  // namespace keyline
