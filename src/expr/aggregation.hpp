#pragma once

#include "expr/aggregates/moves.hpp"
#include "expr/expression.hpp"

#include <keyline/detail/collection.hpp>

#include <functional>

namespace keyline::expr {

struct NamedText {
    std::string name;
    std::string text;
};

struct AggregationPlan;

/// The checked entries of one `aggregate` step. A group's state is one block of bytes that holds all its aggregates.
/// Any thread may call it, each with states of its own. What grows with a group's records lies in `pages`, which may be
/// null if the aggregation `merges_exactly`.
class Aggregation {
public:
    /// The arguments of aggregates see `record_scope`. What stands outside them sees `result_scope`, whose `$value` has
    /// no fields. Throws `Mistake`.
    Aggregation(const std::vector<NamedText>& entries, const Scope& record_scope, const Scope& result_scope);

    /// The same entries over groups that records may leave again. Its states are of another kind, which only `move`
    /// changes. Sums of floats are then exact and rounded once, and the estimates are exact.
    Aggregation removable() const;

    /// The record that it gives.
    const row::Type& type() const;
    const Uses& record_uses() const;
    const Uses& result_uses() const;

    /// The record of all that the aggregates take from an input record. It is all that has to cross an exchange.
    const row::Type& argument_type() const;
    /// Reports failures as `Expression::evaluate` does.
    row::VectorPtr arguments(const Inputs& records, Failures& failures) const;

    /// A state is aligned to 8 bytes, starts as all zeros, and may be moved with `memcpy`.
    std::size_t state_size() const;
    /// Whether a state can own memory, and so needs `destroy`.
    bool owns_memory() const;
    void destroy(void* state) const;
    /// Frees the pages of a state that is gone for good.
    void discard(const void* state, detail::Pages& pages) const;
    /// Makes a state that of a group with no records.
    void clear(void* state, detail::Pages& pages) const;
    /// The memory that a state owns. Its cost does not depend on what the state holds.
    std::size_t heap_bytes(const void* state) const;

    /// A canonical text of the aggregate calls and their argument types. It changes only if an encoded state would no
    /// longer mean the same: not with the entries' names or order, nor with what stands outside the calls.
    const std::string& definition() const;
    /// Appends the state of each call, in the order of `definition`. docs/state-format.md has the format.
    void encode(const void* state, Array<char>& out) const;
    /// Throws `Error` if the bytes are not one whole state, and leaves it zeroed then.
    void decode(std::string_view bytes, void* zeroed_state) const;

    /// Adds row `rows[i]` of `arguments` to `states[i]`, in order. A state may repeat. It cannot fail: a sum that has
    /// outgrown its type fails in `results`.
    void add(const row::Vector& arguments, Rows rows, void* const* states, detail::Pages* pages) const;

    /// Whether the same records in another order may give other results.
    bool depends_on_order() const;
    /// Whether `merge` gives exactly what adding the same records in source order gives, however they are split.
    bool merges_exactly() const;
    /// Adds `from[i]` to `into[i]`, and leaves `from[i]` as it is. Only if `merges_exactly`.
    void merge(std::span<void* const> into, const void* const* from) const;

    /// Whether `results` or `add_running` can fail.
    bool can_fail() const;
    /// One result for each of `groups.size` states, with `groups` in the result scope.
    row::VectorPtr results(const void* const* states, detail::Pages* pages, const Inputs& groups,
                           Failures& failures) const;

    /// Adds the rows that it refuses to the failures. It is given the result scope, with the results as `$value`.
    using Guard = std::function<void(const Inputs& results, Failures& failures)>;

    /// Adds each row of `arguments` to its state, in order, and gives the result just after each. With `undo`, a row
    /// whose result fails leaves its state as it was; without, only the rows up to the first failure are right.
    row::VectorPtr add_running(const row::Vector& arguments, void* const* states, detail::Pages* pages,
                               const Inputs& groups, bool undo, Failures& failures, const Guard& guard = {}) const;

    /// Makes the moves in order, and gives the result just after each of those that `reports` lists, which are also
    /// the rows of `groups`. A move stands even if its result fails. Only if it is `removable`.
    row::VectorPtr move(const row::Vector& arguments, std::span<const Move> moves, Rows reports, detail::Pages& pages,
                        const Inputs& groups, Failures& failures) const;
    /// The same with no results.
    void move(const row::Vector& arguments, std::span<const Move> moves, detail::Pages& pages) const;

private:
    std::shared_ptr<const AggregationPlan> plan_;
};

}  // namespace keyline::expr
