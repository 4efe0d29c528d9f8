#pragma once

#include <keyline/detail/typed/state_bytes.hpp>

// Estimates of the memory that a state owns, for the budget.
namespace keyline::detail {

/// What an allocator takes for a block: a word of its own, in steps of 16 bytes, and at least 32.
constexpr std::size_t allocated(std::size_t bytes) {
    return bytes == 0 ? 0 : bytes <= 24 ? 32 : (bytes + 23) & ~std::size_t{15};
}

/// For a type whose structure is hidden. Live objects have spare capacity and links that their bytes do not.
constexpr std::size_t guess_heap_bytes(std::size_t serialized_bytes) { return allocated(2 * serialized_bytes); }

/// What a container takes without what its elements own.
template <class T>
std::size_t container_bytes(const T& container) {
    constexpr std::size_t element = sizeof(typename T::value_type);
    constexpr std::size_t link = sizeof(void*);
    if constexpr (Shaped<T, Shape::text>) {
        return container.capacity() > T().capacity() ? allocated(container.capacity() + 1) : 0;
    } else if constexpr (requires { container.capacity(); }) {
        return allocated(std::ranges::contiguous_range<T> ? container.capacity() * element : container.capacity() / 8);
    } else if constexpr (requires { container.bucket_count(); }) {
        return allocated(container.bucket_count() * link) + container.size() * allocated(element + 2 * link);
    } else if constexpr (std::ranges::random_access_range<T>) {  // A deque has a block and an index even when empty.
        constexpr std::size_t per_block = element < 512 ? 512 / element : 1;
        return allocated(8 * link) + (container.size() / per_block + 1) * (allocated(per_block * element) + 2 * link);
    } else {
        return container.size() * allocated(element + (Shaped<T, Shape::sequence> ? 2 : 4) * link);
    }
}

template <class T>
std::size_t heap_bytes_of(const T& state) {
    std::size_t bytes = 0;
    [[maybe_unused]] const auto add = [&](const auto& part) { bytes += heap_bytes_of(part); };
    if constexpr (Flat<T>) {
        return 0;
    } else if constexpr (HasCodec<T>) {
        return guess_heap_bytes(as_text(Codec<T>::serialize(state)).size());
    } else if constexpr (Shaped<T, Shape::optional>) {
        if (state) add(*state);
    } else if constexpr (Shaped<T, Shape::variant>) {
        std::visit(add, state);
    } else if constexpr (Shaped<T, Shape::product>) {
        for_each_field(state, add);
    } else if constexpr (Shaped<T, Shape::adaptor>) {
        add(underlying(state));
    } else if constexpr (Shaped<T, Shape::paged>) {
        return Internals::paged(state).heap_bytes();
    } else if constexpr (Counted<T> || Shaped<T, Shape::array>) {
        if constexpr (Counted<T>) bytes = container_bytes(state);
        if constexpr (!Flat<Element<T>>) {
            for (const auto& element : state) add(element);
        }
    }
    return bytes;
}

}  // namespace keyline::detail
