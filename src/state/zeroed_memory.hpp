#pragma once

#include <array>
#include <cstddef>
#include <span>

namespace keyline::state {

/// Zeroed memory for a table. A large block comes straight from the system and goes back to it, so that the budget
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

/// While a thread has one of these, the last few mappings that it gives up are used again. An eviction replaces a
/// segment and its packed entries by others of much the same sizes, and clearing pages costs far less than mapping
/// them.
class SpareMappings {
public:
    explicit SpareMappings(std::size_t most_bytes);
    SpareMappings(const SpareMappings&) = delete;
    SpareMappings& operator=(const SpareMappings&) = delete;
    ~SpareMappings();

private:
    friend class ZeroedMemory;

    char* take(std::size_t bytes);
    void keep(std::span<char> mapping);

    std::size_t most_each_;
    std::array<std::span<char>, 3> spares_;
    std::size_t replaced_ = 0;
};

}  // namespace keyline::state
