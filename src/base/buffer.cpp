#include <keyline/detail/buffer.hpp>

#include <sanitizer/asan_interface.h>

#include <array>
#include <bit>
#include <new>

namespace keyline::detail {
namespace {

constexpr std::align_val_t line_alignment{Buffer::alignment};
constexpr std::size_t most_blocks_per_size = 64;

/// The free blocks of one thread, by power of two. The last one freed is the likeliest to be in the cache.
struct Pool {
    struct Stack {
        std::size_t size;
        std::array<void*, most_blocks_per_size> blocks;
    };
    std::array<Stack, std::bit_width(Buffer::largest_recycled)> stacks;
    std::size_t bytes;
    std::size_t most_bytes;
};

// The pool itself has no destructor, because a buffer may be freed after the thread's destructors have run.
constinit thread_local Pool pool{};

struct PoolCloser {
    ~PoolCloser() {
        for (Pool::Stack& stack : pool.stacks) {
            while (stack.size != 0) ::operator delete(stack.blocks[--stack.size], line_alignment);
        }
        pool.most_bytes = 0;
    }
};

}  // namespace

void* Buffer::allocate(std::size_t bytes) {
    bytes = rounded(bytes);
    if (bytes <= largest_recycled) {
        Pool::Stack& stack = pool.stacks[std::countr_zero(bytes)];
        if (stack.size != 0) {
            void* const block = stack.blocks[--stack.size];
            pool.bytes -= bytes;
            ASAN_UNPOISON_MEMORY_REGION(block, bytes);
            return block;
        }
    }
    return ::operator new(bytes, line_alignment);
}

void Buffer::free(void* block, std::size_t bytes) noexcept {
    thread_local const PoolCloser closer;
    bytes = rounded(bytes);
    if (bytes <= largest_recycled && pool.bytes + bytes <= pool.most_bytes) {
        Pool::Stack& stack = pool.stacks[std::countr_zero(bytes)];
        if (stack.size < most_blocks_per_size) {
            ASAN_POISON_MEMORY_REGION(block, bytes);
            stack.blocks[stack.size++] = block;
            pool.bytes += bytes;
            return;
        }
    }
    ::operator delete(block, line_alignment);
}

void Buffer::recycle_on_this_thread(std::size_t most_bytes) { pool.most_bytes = most_bytes; }

}  // namespace keyline::detail
