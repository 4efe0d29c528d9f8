#pragma once

#include <atomic>
#include <cstddef>

namespace keyline::state {

/// What one operator's tables hold on one shard. Only that shard changes it, and any thread may read it.
class Account {
public:
    /// Its bytes are also added to `total`, if that is given.
    explicit Account(std::size_t* total = nullptr) : total_(total) {}

    void operator+=(std::size_t more_bytes) {
        bytes_.store(bytes() + more_bytes, std::memory_order_relaxed);
        if (total_ != nullptr) *total_ += more_bytes;
    }
    void operator-=(std::size_t fewer_bytes) { *this += -fewer_bytes; }
    /// One of the tables had so many keys, and now has so many.
    void recount(std::size_t before, std::size_t now) { keys_.store(keys() - before + now, std::memory_order_relaxed); }

    std::size_t bytes() const { return bytes_.load(std::memory_order_relaxed); }
    std::size_t keys() const { return keys_.load(std::memory_order_relaxed); }

private:
    std::size_t* total_;
    std::atomic<std::size_t> bytes_ = 0;
    std::atomic<std::size_t> keys_ = 0;
};

}  // namespace keyline::state
