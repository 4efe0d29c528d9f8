#pragma once

#include "expr/packed.hpp"

/// What the states of aggregates are made of: `Int`, `double`, `Wide` and `Bytes`. Each is valid as all zeros, needs an
/// alignment of only 8, and may be moved with `memcpy`.
namespace keyline::expr {

class Wide {
public:
    Wide() = default;
    Wide(Int128 value) { std::memcpy(words_, &value, sizeof value); }
    operator Int128() const {
        Int128 value = 0;
        std::memcpy(&value, words_, sizeof value);
        return value;
    }

private:
    Int words_[2];
};

/// A growing string. Its owner must `release` it.
class Bytes {
public:
    std::size_t size() const { return size_; }
    char* data() { return capacity_ == 0 ? local_ : heap_; }
    operator Text() const { return {capacity_ == 0 ? local_ : heap_, size_}; }
    /// With what the allocator keeps for itself.
    std::size_t heap_bytes() const { return capacity_ == 0 ? 0 : capacity_ + 2 * sizeof heap_; }

    template <class T>
    std::span<T> as() {
        return {reinterpret_cast<T*>(data()), size_ / sizeof(T)};
    }
    template <class T>
    std::span<const T> as() const {
        return {reinterpret_cast<const T*>(Text(*this).data()), size_ / sizeof(T)};
    }

    /// New bytes are uninitialised.
    void resize(std::size_t size) {
        if (size > std::max<std::size_t>(capacity_, sizeof local_)) grow(size);
        size_ = static_cast<std::uint32_t>(size);
    }
    Bytes& operator=(Text text) {
        resize(text.size());
        std::copy(text.begin(), text.end(), data());
        return *this;
    }
    /// Puts `text` in the place of the `size` bytes from `begin`.
    void replace(std::size_t begin, std::size_t size, Text text);
    void append(Text text) { replace(size_, 0, text); }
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

template <class T>
Text bytes_of(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// How a state holds an argument's value.
template <class T>
using Held = std::conditional_t<std::is_same_v<T, Text>, Bytes, std::conditional_t<std::is_same_v<T, Int128>, Wide, T>>;

inline void encode_part(Int part, Array<char>& out) { packed::write(part, out); }
inline void encode_part(double part, Array<char>& out) { packed::write(part, out); }
inline void encode_part(const Wide& part, Array<char>& out) { packed::write(Int128(part), out); }
inline void encode_part(const Bytes& part, Array<char>& out) { packed::write(Text(part), out); }

inline void decode_part(packed::Source& in, Int& part) { part = in.integer(); }
inline void decode_part(packed::Source& in, double& part) { part = in.floating(); }
inline void decode_part(packed::Source& in, Wide& part) { part = in.wide(); }
inline void decode_part(packed::Source& in, Bytes& part) { part = in.text(); }

inline std::size_t heap_bytes_of(const Bytes& part) { return part.heap_bytes(); }
std::size_t heap_bytes_of(const auto&) { return 0; }

inline void release_part(Bytes& part) { part.release(); }
void release_part(auto&) {}

}  // namespace keyline::expr
