#pragma once

#include <keyline/detail/column.hpp>
#include <keyline/detail/typed/key_bytes.hpp>

namespace keyline::detail {

/// Objects side by side on a `Buffer`. Loops construct them in place, and then say how many there are.
template <class T>
class Objects {
public:
    Objects() = default;
    Objects(Objects&& other) noexcept : buffer_(std::move(other.buffer_)), size_(std::exchange(other.size_, 0)) {}
    ~Objects() { truncate(0); }

    T* data() const { return reinterpret_cast<T*>(buffer_.data()); }
    std::size_t size() const { return size_; }

    void reserve(std::size_t size) {
        if (size * sizeof(T) > buffer_.capacity()) [[unlikely]]
            grow(size);
    }
    /// Takes over objects that were constructed after the last.
    void set_size(std::size_t size) { size_ = size; }
    void truncate(std::size_t size) {
        if constexpr (!Flat<T>) {
            for (std::size_t row = size; row < size_; ++row) data()[row].~T();
        }
        size_ = size;
    }
    template <class From>
    void push_back(From&& value) {
        reserve(size_ + 1);
        new (data() + size_) T(std::forward<From>(value));
        ++size_;
    }

    /// Moves in the objects of `other`.
    void append(Objects& other) {
        reserve(size_ + other.size_);
        if constexpr (Flat<T>) {
            if (other.size_ != 0)
                std::memcpy(static_cast<void*>(data() + size_), static_cast<const void*>(other.data()),
                            other.size_ * sizeof(T));
            size_ += other.size_;
        } else {
            for (std::size_t row = 0; row < other.size_; ++row) push_back(std::move(other.data()[row]));
        }
    }

    /// `As` is `const T&` to copy the rows, or `T&&` to move them.
    template <class As>
    Objects select(Rows rows) const {
        Objects selected;
        selected.reserve(rows.size());
        if constexpr (Flat<T>) {
            const T* const from = data();
            T* __restrict const to = selected.data();
            const std::size_t size = rows.size();
#pragma GCC unroll 4
            for (std::size_t i = 0; i < size; ++i)
                std::memcpy(static_cast<void*>(to + i), static_cast<const void*>(from + rows[i]), sizeof(T));
            selected.size_ = size;
        } else {
            for (const std::uint32_t row : rows) selected.push_back(static_cast<As>(data()[row]));
        }
        return selected;
    }

private:
    [[gnu::noinline]] void grow(std::size_t size) {
        Objects larger;
        larger.buffer_ = Buffer(sizeof(T) * (size > 2 * size_ ? size : 2 * size_));
        larger.append(*this);
        std::swap(buffer_, larger.buffer_);
    }

    Buffer buffer_;
    std::size_t size_ = 0;
};

template <class T, bool AreKeys>
class TypedColumn final : public Column {
public:
    static ColumnPtr of(Objects<T>&& objects) { return ColumnPtr(new TypedColumn(std::move(objects))); }
    static Objects<T>& in(Column& column) { return static_cast<TypedColumn&>(column).objects_; }

    ColumnPtr copy(Rows rows) const override {
        if constexpr (std::is_copy_constructible_v<T>)
            return of(objects_.template select<const T&>(rows));
        else
            return nullptr;
    }
    ColumnPtr take(Rows rows) override {
        return of(objects_.template select<std::conditional_t<Flat<T>, const T&, T&&>>(rows));
    }

    void append(std::span<Column* const> others) override {
        std::size_t size = objects_.size();
        for (Column* other : others) size += in(*other).size();
        objects_.reserve(size);
        for (Column* other : others) objects_.append(in(*other));
    }

    Keys canonical() const override {
        if constexpr (AreKeys)
            return canonical_keys<T>({objects_.data(), objects_.size()});
        else
            return Column::canonical();
    }

private:
    explicit TypedColumn(Objects<T>&& objects) : objects_(std::move(objects)) {}

    Objects<T> objects_;
};

template <class V>
using ValuesOf = TypedColumn<V, false>;
template <class K>
using KeysOf = TypedColumn<K, true>;

template <class K>
ColumnPtr read_keys(const Keys& keys) {
    Objects<K> read;
    read.reserve(keys.size());
    for (std::size_t row = 0; row < keys.size(); ++row) read.push_back(key_at<K>(keys, row));
    return KeysOf<K>::of(std::move(read));
}

}  // namespace keyline::detail
