#pragma once

#include <cstddef>

namespace keyline::state {

/// Zeroed memory for a table. A large block comes straight from the system and goes straight back, so that the budget
/// holds whatever the allocator does, and it lies on huge pages where it can.
class ZeroedMemory {
public:
    /// The size to ask for in order to get a recycled buffer, if there is one that large.
    static std::size_t recycled_size(std::size_t bytes);

    explicit ZeroedMemory(std::size_t bytes);
    ZeroedMemory(const ZeroedMemory&) = delete;
    ZeroedMemory& operator=(const ZeroedMemory&) = delete;
    ~ZeroedMemory();

    char* data() const { return data_; }
    std::size_t size() const { return size_; }

private:
    char* data_;
    std::size_t size_;
};

}  // namespace keyline::state
