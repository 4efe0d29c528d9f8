#include "runtime/resident.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

namespace keyline::runtime {
namespace {

void (*allocator_trim)() = nullptr;
std::atomic<std::uint64_t> shortages = 0;

}  // namespace

std::size_t resident_memory() {
    // A descriptor that was kept open would describe the parent once the host has forked.
    const int figures = ::open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (figures < 0) return 0;
    std::array<char, 64> text{};
    const bool is_read = ::read(figures, text.data(), text.size() - 1) > 0;
    ::close(figures);
    const char* const second = is_read ? std::strchr(text.data(), ' ') : nullptr;
    return second == nullptr ? 0 : std::strtoull(second, nullptr, 10) * getpagesize();
}

void set_allocator_trim(void (*trim)()) { allocator_trim = trim; }

void note_memory_shortage() { ++shortages; }

std::uint64_t memory_shortages() { return shortages.load(std::memory_order_relaxed); }

void trim_allocator() {
    if (allocator_trim != nullptr && memory_shortages() != 0) allocator_trim();
}

}  // namespace keyline::runtime
