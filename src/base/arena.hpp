#pragma once

#include "base/names.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

namespace keyline {

/// Bytes that stay where they are until the arena goes.
class Arena {
public:
    char* allocate(std::size_t bytes) {
        if (bytes > free_) [[unlikely]] {
            const std::size_t grown = blocks_.empty() ? first_block : 2 * blocks_.back().capacity();
            blocks_.emplace_back(std::max(bytes, std::min(grown, largest_block)));
            next_ = blocks_.back().data();
            free_ = blocks_.back().capacity();
            bytes_ += free_;
        }
        free_ -= bytes;
        return std::exchange(next_, next_ + bytes);
    }

    std::string_view copy(std::string_view text) {
        char* const place = allocate(text.size());
        std::copy(text.begin(), text.end(), place);
        return {place, text.size()};
    }

    /// All that it holds, used or not.
    std::size_t bytes() const { return bytes_; }

private:
    static constexpr std::size_t first_block = 256;
    static constexpr std::size_t largest_block = 16 << 10;

    std::vector<Buffer> blocks_;
    char* next_ = nullptr;
    std::size_t free_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace keyline
