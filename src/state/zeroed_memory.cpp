#include "state/zeroed_memory.hpp"

#include <keyline/detail/buffer.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <new>

namespace keyline::state {
namespace {

constexpr std::size_t least_mapped = 32 << 10;
constexpr std::size_t huge_page = 2 << 20;

bool is_recycled(std::size_t bytes) { return bytes <= detail::Buffer::largest_recycled && std::has_single_bit(bytes); }

char* map(std::size_t bytes) {
    const bool huge = bytes >= huge_page;
    const std::size_t mapped = huge ? (bytes / huge_page + 2) * huge_page : bytes;
    void* const start =
        mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (huge ? 0 : MAP_POPULATE), -1, 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    if (!huge) return static_cast<char*>(start);

    const std::size_t before = -reinterpret_cast<std::uintptr_t>(start) % huge_page;
    char* const aligned = static_cast<char*>(start) + before;
    if (before != 0) munmap(start, before);
    munmap(aligned + bytes, mapped - before - bytes);
    madvise(aligned, bytes, MADV_HUGEPAGE);
    return aligned;
}

}  // namespace

std::size_t ZeroedMemory::recycled_size(std::size_t bytes) {
    return bytes <= detail::Buffer::largest_recycled ? std::bit_ceil(bytes) : bytes;
}

ZeroedMemory::ZeroedMemory(std::size_t bytes) {
    const auto page = static_cast<std::size_t>(getpagesize());
    size_ = bytes < least_mapped ? std::bit_ceil(bytes) : (bytes + page - 1) / page * page;
    data_ =
        is_recycled(size_) ? static_cast<char*>(std::memset(detail::Buffer::allocate(size_), 0, size_)) : map(size_);
}

ZeroedMemory::~ZeroedMemory() { is_recycled(size_) ? detail::Buffer::free(data_, size_) : void(munmap(data_, size_)); }

}  // namespace keyline::state
