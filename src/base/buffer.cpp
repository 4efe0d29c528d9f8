#include <keyline/detail/buffer.hpp>

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <array>
#include <bit>
#include <mutex>
#include <new>

namespace keyline::detail {
namespace {

constexpr std::align_val_t line_alignment{Buffer::alignment};
/// An allocator keeps much of what is freed, for each thread, and no budget could count on getting that back.
constexpr std::size_t least_mapped = 32 << 10;
constexpr std::size_t least_huge = 4 << 20;

void* make_block(std::size_t bytes) {
    if (bytes < least_mapped) return ::operator new(bytes, line_alignment);
    void* const block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) throw std::bad_alloc();
    if (bytes >= least_huge) madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}

void end_block(void* block, std::size_t bytes) {
    bytes < least_mapped ? ::operator delete(block, line_alignment) : void(munmap(block, bytes));
}

/// Free blocks, by power of two. The last one freed is the likeliest to be in the cache.
class Pool {
public:
    void* take(std::size_t bytes) {
        Stack& stack = stacks_[std::countr_zero(bytes)];
        if (stack.size == 0) return nullptr;
        bytes_ -= bytes;
        void* const block = stack.blocks[--stack.size];
        ASAN_UNPOISON_MEMORY_REGION(block, bytes);
        return block;
    }

    bool keep(void* block, std::size_t bytes) {
        Stack& stack = stacks_[std::countr_zero(bytes)];
        if (bytes_ + bytes > most_bytes_ || stack.size == stack.blocks.size()) return false;
        ASAN_POISON_MEMORY_REGION(block, bytes);
        stack.blocks[stack.size++] = block;
        bytes_ += bytes;
        return true;
    }

    std::size_t limit() const { return most_bytes_; }
    void set_limit(std::size_t most_bytes) {
        most_bytes_ = most_bytes;
        for (std::size_t bytes = Buffer::largest_recycled; bytes_ > most_bytes_; bytes /= 2) {
            while (void* const block = take(bytes)) end_block(block, bytes);
        }
    }

private:
    struct Stack {
        std::size_t size = 0;
        std::array<void*, 64> blocks{};
    };

    std::array<Stack, std::bit_width(Buffer::largest_recycled)> stacks_{};
    std::size_t bytes_ = 0;
    std::size_t most_bytes_ = 0;
};

constinit thread_local Pool own_pool;
constinit thread_local std::uint64_t allocated = 0;

// Mapped blocks that one thread makes and another frees find their way back through here.
constinit std::mutex shared_mutex;
constinit Pool shared_pool;

}  // namespace

std::uint64_t Buffer::allocated_here() { return allocated; }

void* Buffer::allocate(std::size_t bytes) {
    allocated += bytes;
    bytes = rounded(bytes);
    if (bytes > largest_recycled) return make_block(bytes);
    void* block = own_pool.take(bytes);
    if (block == nullptr && bytes >= least_mapped) {
        const std::lock_guard lock(shared_mutex);
        block = shared_pool.take(bytes);
    }
    return block != nullptr ? block : make_block(bytes);
}

void Buffer::free(void* block, std::size_t bytes) noexcept {
    bytes = rounded(bytes);
    if (bytes <= largest_recycled && own_pool.keep(block, bytes)) return;
    if (bytes <= largest_recycled && bytes >= least_mapped) {
        const std::lock_guard lock(shared_mutex);
        if (shared_pool.keep(block, bytes)) return;
    }
    end_block(block, bytes);
}

Buffer::Recycling::Recycling(std::size_t most_bytes) {
    own_pool.set_limit(most_bytes / 2);
    const std::lock_guard lock(shared_mutex);
    shared_pool.set_limit(shared_pool.limit() + own_pool.limit());
}

Buffer::Recycling::~Recycling() {
    const std::lock_guard lock(shared_mutex);
    shared_pool.set_limit(shared_pool.limit() - own_pool.limit());
    own_pool.set_limit(0);
}

}  // namespace keyline::detail
