#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

namespace keyline::detail {

/// Uninitialised memory, aligned to a cache line. Blocks of a batch's size are recycled by the shard that frees them,
/// so a running job does not depend on the speed of the host's allocator.
class Buffer {
public:
    Buffer() = default;
    explicit Buffer(std::size_t least_bytes)
        : data_(static_cast<char*>(allocate(least_bytes))), capacity_(rounded(least_bytes)) {}
    Buffer(Buffer&& other) noexcept
        : data_(std::exchange(other.data_, nullptr)), capacity_(std::exchange(other.capacity_, 0)) {}
    Buffer& operator=(Buffer&& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(capacity_, other.capacity_);
        return *this;
    }
    ~Buffer() {
        if (data_ != nullptr) free(data_, capacity_);
    }

    char* data() const { return data_; }
    std::size_t capacity() const { return capacity_; }

    static void* allocate(std::size_t bytes);
    static void free(void* block, std::size_t bytes) noexcept;
    /// All that this thread has ever asked for.
    static std::uint64_t allocated_here();

    /// A thread recycles only while it has one of these.
    struct Recycling {
        explicit Recycling(std::size_t most_bytes);
        Recycling(const Recycling&) = delete;
        Recycling& operator=(const Recycling&) = delete;
        ~Recycling();
    };

    static constexpr std::size_t alignment = 64;
    static constexpr std::size_t largest_recycled = 1 << 20;

private:
    static constexpr std::size_t rounded(std::size_t bytes) {
        return bytes > largest_recycled ? bytes : std::bit_ceil(bytes < alignment ? alignment : bytes);
    }

    char* data_ = nullptr;
    std::size_t capacity_ = 0;
};

/// As `memcpy`. Most keys and packed rows are so short that calling that takes longer than copying them.
inline void copy_bytes(void* to, const void* from, std::size_t size) {
    if (size < 8 || size > 32) return void(std::memcpy(to, from, size));
    const auto copy_word = [=](std::size_t at) {
        std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, 8);
    };
    copy_word(0);
    copy_word(size - 8);
    if (size <= 16) return;
    copy_word(8);
    copy_word(size - 16);
}

/// A vector of plain values on a `Buffer`. Growing leaves the new elements uninitialised.
template <class T>
class Array {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    Array() = default;
    explicit Array(std::size_t size) { resize(size); }
    Array(const Array& other) { append(other); }
    Array(Array&& other) noexcept : buffer_(std::move(other.buffer_)), size_(std::exchange(other.size_, 0)) {}
    Array& operator=(Array other) noexcept {
        buffer_ = std::move(other.buffer_);
        size_ = other.size_;
        return *this;
    }
    ~Array() = default;

    T* data() { return reinterpret_cast<T*>(buffer_.data()); }
    const T* data() const { return reinterpret_cast<const T*>(buffer_.data()); }
    std::size_t size() const { return size_; }
    std::size_t capacity() const { return buffer_.capacity() / sizeof(T); }
    bool empty() const { return size_ == 0; }
    T* begin() { return data(); }
    T* end() { return data() + size_; }
    const T* begin() const { return data(); }
    const T* end() const { return data() + size_; }
    T& operator[](std::size_t index) { return data()[index]; }
    const T& operator[](std::size_t index) const { return data()[index]; }
    const T& back() const { return data()[size_ - 1]; }

    void reserve(std::size_t size) {
        if (size * sizeof(T) > buffer_.capacity()) [[unlikely]]
            grow(size);
    }
    void resize(std::size_t size) {
        reserve(size);
        size_ = size;
    }
    void clear() { size_ = 0; }

    /// Adds `count` uninitialised elements and returns the first.
    T* extend(std::size_t count) {
        resize(size_ + count);
        return end() - count;
    }
    void push_back(T value) { *extend(1) = value; }
    void append(std::span<const T> values) {
        if (!values.empty()) copy_bytes(extend(values.size()), values.data(), values.size_bytes());
    }

private:
    [[gnu::noinline]] void grow(std::size_t size) {
        const std::size_t doubled = 2 * buffer_.capacity();
        Buffer larger(size * sizeof(T) > doubled ? size * sizeof(T) : doubled);
        if (size_ != 0) std::memcpy(larger.data(), buffer_.data(), size_ * sizeof(T));
        buffer_ = std::move(larger);
    }

    Buffer buffer_;
    std::size_t size_ = 0;
};

}  // namespace keyline::detail
