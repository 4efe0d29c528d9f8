#pragma once

#include <keyline/detail/buffer.hpp>

#include <string_view>

namespace keyline::detail {

class Pages;

/// All that the core knows about a front end's state. Any thread may call it.
class StateType {
public:
    /// A plain state is moved with `memcpy`, needs no destruction and owns no memory.
    StateType(std::size_t size, std::size_t alignment, bool plain) : size(size), alignment(alignment), plain(plain) {}
    virtual ~StateType() = default;

    /// Makes the state of a key that has had no record.
    virtual void init(void* place) const = 0;
    /// Moves a state to uninitialised memory, and ends it where it was.
    virtual void relocate(void* from, void* to) const { std::memcpy(to, from, size); }
    virtual void destroy(void* /*state*/) const {}
    /// The state is gone for good, not just from memory: calls `discard` on its collections. `destroy` follows.
    virtual void discard(const void* /*state*/, Pages& /*pages*/) const {}
    /// Whether a state means the same as none, and has no pages. Asked only of a step that `may_vacate`.
    virtual bool is_vacant(const void* /*state*/) const { return false; }

    /// The state is about to be used. With `further`, the call without it was made a little while ago.
    virtual void prefetch(const void* /*state*/, bool /*further*/) const {}

    /// The memory that a state owns. It may take time in proportion to that.
    virtual std::size_t heap_bytes(const void* /*state*/) const { return 0; }

    virtual void encode(const void* state, Array<char>& out) const = 0;
    /// Overwrites a state that `init` has just made.
    virtual void decode(std::string_view bytes, void* state) const = 0;

    const std::size_t size;
    const std::size_t alignment;
    const bool plain;
};

}  // namespace keyline::detail
