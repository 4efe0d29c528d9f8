#include <keyline/detail/buffer.hpp>

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <array>
#include <bit>
#include <new>

namespace keyline::detail {
namespace {

constexpr std::size_t line_bytes = 64;
constexpr std::align_val_t line_alignment{line_bytes};
constexpr std::size_t largest_recycled = 1 << 20;
constexpr std::size_t most_blocks_per_size = 64;
constexpr std::size_t most_recycled_bytes = 4 << 20;

/// The free blocks of one thread, by power of two. The last one freed is the likeliest to be in the cache.
struct Pool {
    struct Stack {
        std::size_t size;
        std::array<char*, most_blocks_per_size> blocks;
    };
    std::array<Stack, std::bit_width(largest_recycled)> stacks;
    std::size_t bytes;
};

// The pool itself has no destructor, because a buffer may be freed after the thread's destructors have run.
constinit thread_local Pool pool{};

struct PoolCloser {
    ~PoolCloser() {
        for (Pool::Stack& stack : pool.stacks) {
            while (stack.size != 0) ::operator delete(stack.blocks[--stack.size], line_alignment);
        }
        pool.bytes = most_recycled_bytes;
    }
};

}  // namespace

Buffer::Buffer(std::size_t least_bytes) : capacity_(least_bytes) {
    if (least_bytes <= largest_recycled) {
        capacity_ = std::bit_ceil(std::max(least_bytes, line_bytes));
        Pool::Stack& stack = pool.stacks[std::countr_zero(capacity_)];
        if (stack.size != 0) {
            data_ = stack.blocks[--stack.size];
            pool.bytes -= capacity_;
            ASAN_UNPOISON_MEMORY_REGION(data_, capacity_);
            return;
        }
    }
    data_ = static_cast<char*>(::operator new(capacity_, line_alignment));
}

void Buffer::release() noexcept {
    thread_local const PoolCloser closer;
    if (capacity_ <= largest_recycled && pool.bytes + capacity_ <= most_recycled_bytes) {
        Pool::Stack& stack = pool.stacks[std::countr_zero(capacity_)];
        if (stack.size < most_blocks_per_size) {
            ASAN_POISON_MEMORY_REGION(data_, capacity_);
            stack.blocks[stack.size++] = data_;
            pool.bytes += capacity_;
            return;
        }
    }
    ::operator delete(data_, line_alignment);
}

}  // namespace keyline::detail
