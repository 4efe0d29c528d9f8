#pragma once

#include "base/names.hpp"

namespace keyline::state {

/// A fixed number of places for states outside any table. It destroys the states that it has been given.
class States {
public:
    States(const StateType& type, std::size_t capacity)
        : type_(type), stride_(round_up(type.size, type.alignment)), memory_(capacity * stride_) {}
    States(States&& other) noexcept
        : type_(other.type_),
          stride_(other.stride_),
          memory_(std::move(other.memory_)),
          size_(std::exchange(other.size_, 0)) {}
    States& operator=(States&&) = delete;
    ~States() { clear(); }

    const StateType& type() const { return type_; }
    std::size_t size() const { return size_; }
    void* operator[](std::size_t index) const { return memory_.data() + index * stride_; }

    void* add_initial() {
        type_.init((*this)[size_]);
        return (*this)[size_++];
    }
    /// Takes the state at `from`, and leaves an initial one there.
    void* add_moved(void* from) {
        void* const place = (*this)[size_++];
        type_.relocate(from, place);
        type_.init(from);
        return place;
    }
    void clear() {
        for (std::size_t index = 0; !type_.plain && index < size_; ++index) type_.destroy((*this)[index]);
        size_ = 0;
    }

private:
    const StateType& type_;
    std::size_t stride_;
    Buffer memory_;
    std::size_t size_ = 0;
};

}  // namespace keyline::state
