#include "state/zeroed_memory.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <new>

namespace keyline::state {
namespace {

constexpr std::size_t least_mapped = 64 << 10;
constexpr std::size_t huge_page = 2 << 20;
constexpr std::align_val_t line{64};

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

ZeroedMemory::ZeroedMemory(std::size_t bytes) : size_(bytes) {
    if (bytes >= least_mapped) {
        size_ = bytes < huge_page ? bytes : (bytes + least_mapped - 1) / least_mapped * least_mapped;
        data_ = map(size_);
    } else {
        data_ = static_cast<char*>(std::memset(::operator new(bytes, line), 0, bytes));
    }
}

ZeroedMemory::~ZeroedMemory() {
    if (size_ >= least_mapped) {
        munmap(data_, size_);
    } else {
        ::operator delete(data_, line);
    }
}

}  // namespace keyline::state
