#pragma once

#include "expr/aggregates/moves.hpp"
#include "expr/function.hpp"
#include "expr/values/packed.hpp"

#include <keyline/detail/collection.hpp>

namespace keyline::expr {

using detail::Collection;
using detail::Pages;

/// One aggregate's parts of some groups' states.
struct States {
    void* const* blocks;
    std::size_t offset;
    Pages* pages = nullptr;  // Of their collections, if they can have any.

    template <class State>
    State& at(std::size_t index) const {
        return *reinterpret_cast<State*>(static_cast<char*>(blocks[index]) + offset);
    }
};

/// A batch of an aggregate's arguments.
struct Feed {
    std::span<const VectorPtr> arguments;
    std::size_t size;
    const std::uint8_t* skipped;  // Per row, 1 if it is not to be added. Null if all are.

    bool skips(std::size_t row) const { return skipped != nullptr && skipped[row] != 0; }
};

/// What it takes to undo a batch of `add_running`.
struct Journal {
    Array<std::uint8_t> skipped;  // Empty if no row was.
    Array<char> copies;           // Of each row's state, if that owns no memory.
    ByteRows saved;               // Otherwise.

    bool was_added(std::size_t row) const { return skipped.empty() || skipped[row] == 0; }
};

/// A batch of moves, for one aggregate's parts of their states.
struct Moves {
    std::span<const Move> all;
    Rows reports;  // The moves after which a result is wanted.
    std::size_t offset;
    Pages& pages;

    template <class State>
    State& part(const Move& move) const {
        return *reinterpret_cast<State*>(static_cast<char*>(move.state) + offset);
    }
};

/// What one aggregate keeps of a group. Its methods are those of `Aggregation`, for one part of the state.
class Accumulator {
public:
    struct Traits {
        std::size_t state_size;
        bool owns_memory;
        bool merges_exactly;
        bool can_fail;
        bool depends_on_order = !merges_exactly;
    };

    explicit Accumulator(Traits traits) : traits(traits) {}
    virtual ~Accumulator() = default;

    /// `call` has no arguments.
    virtual VectorPtr results(States states, const Call& call) const = 0;

    virtual void encode(const void* state, Array<char>& out) const = 0;
    /// If it throws, the state is still fit to destroy.
    virtual void decode(packed::Source& in, void* state) const = 0;
    virtual std::size_t heap_bytes(const void* state) const = 0;
    virtual void discard(const void* state, Pages& pages) const = 0;
    virtual void destroy(void* state) const = 0;

    void clear(void* state, Pages& pages) const {
        discard(state, pages);
        destroy(state);
        std::memset(state, 0, traits.state_size);
    }

    const Traits traits;
};

/// An aggregate that records enter and leave.
class Removable : public Accumulator {
public:
    using Accumulator::Accumulator;

    virtual VectorPtr move(const Feed& feed, const Moves& moves, const Call& call) const = 0;
};

/// An aggregate that records only enter.
class Aggregate : public Accumulator {
public:
    using Accumulator::Accumulator;

    virtual void add(const Feed& feed, Rows rows, States states) const = 0;
    virtual void merge(States /*into*/, States /*from*/, std::size_t /*size*/) const {}
    /// Writes to `journal` if there is one.
    virtual VectorPtr add_running(const Feed& feed, States states, Journal* journal, const Call& call) const = 0;
    /// Takes back the rows of an `add_running` from `first` on.
    virtual void undo(const Feed& feed, States states, const Journal& journal, std::size_t first) const = 0;

    /// What gives the same results from the same arguments, and lets records leave.
    virtual std::shared_ptr<const Removable> removable() const = 0;
};

/// Lets through to a binding's aggregate only the first row with each value of `key`, which is of ints or text.
void make_distinct(Binding& binding, Node key);

/// Makes `list` the aggregate of a binding.
void bind_list(Binding& binding);

}  // namespace keyline::expr
