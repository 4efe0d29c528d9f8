#include "state/zeroed_memory.hpp"

#include <keyline/detail/buffer.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <new>
#include <utility>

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

void unmap(std::span<char> mapping) {
    if (!mapping.empty()) munmap(mapping.data(), mapping.size());
}

constinit thread_local SpareMappings* own_spares = nullptr;

}  // namespace

SpareMappings::SpareMappings(std::size_t most_bytes) : most_each_(std::min(most_bytes / 3, huge_page - 1)) {
    own_spares = this;
}

SpareMappings::~SpareMappings() {
    own_spares = nullptr;
    for (const std::span<char> spare : spares_) unmap(spare);
}

char* SpareMappings::take(std::size_t bytes) {
    const auto misfit = [bytes](std::span<char> one) {
        return std::max(one.size(), bytes) - std::min(one.size(), bytes);
    };
    std::span<char>& best = *std::ranges::min_element(spares_, {}, misfit);
    if (bytes > most_each_ || misfit(best) > bytes / 2) return map(bytes);
    void* const moved = mremap(best.data(), best.size(), bytes, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) throw std::bad_alloc();
    return static_cast<char*>(std::memset(moved, 0, std::min(std::exchange(best, {}).size(), bytes)));
}

void SpareMappings::keep(std::span<char> mapping) {
    if (mapping.size() > most_each_) return unmap(mapping);
    const auto vacant = std::ranges::find(spares_, 0U, [](std::span<char> one) { return one.size(); });
    unmap(std::exchange(vacant != spares_.end() ? *vacant : spares_[replaced_++ % spares_.size()], mapping));
}

std::size_t ZeroedMemory::recycled_size(std::size_t bytes) {
    return bytes <= detail::Buffer::largest_recycled ? std::bit_ceil(bytes) : bytes;
}

ZeroedMemory::ZeroedMemory(std::size_t bytes) {
    const auto page = static_cast<std::size_t>(getpagesize());
    size_ = bytes < least_mapped ? std::bit_ceil(bytes) : (bytes + page - 1) / page * page;
    if (is_recycled(size_)) {
        data_ = static_cast<char*>(std::memset(detail::Buffer::allocate(size_), 0, size_));
    } else {
        data_ = own_spares != nullptr ? own_spares->take(size_) : map(size_);
    }
}

ZeroedMemory::~ZeroedMemory() {
    if (is_recycled(size_)) {
        detail::Buffer::free(data_, size_);
    } else {
        own_spares != nullptr ? own_spares->keep({data_, size_}) : unmap({data_, size_});
    }
}

}  // namespace keyline::state
