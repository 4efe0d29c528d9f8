#pragma once

#include "expr/aggregation.hpp"
#include "job/batch.hpp"

namespace keyline::job {

/// One group's aggregates, and the row that they stand for.
///
/// A table's row is not stored, but computed again when it is needed as an old row. So that it can be, a running state
/// starts with a header of words: whether the key has a row, and the record variables that the row was made with.
class AggregateState final : public StateType {
public:
    AggregateState(const expr::Aggregation& aggregation, expr::Scope result_scope, bool is_running);

    void init(void* place) const override { std::memset(place, 0, size); }
    void destroy(void* state) const override { aggregation_.destroy(body(state)); }
    void discard(const void* state, detail::Pages& pages) const override { aggregation_.discard(body(state), pages); }
    std::size_t heap_bytes(const void* state) const override { return aggregation_.heap_bytes(body(state)); }
    void encode(const void* state, Array<char>& out) const override;
    void decode(std::string_view bytes, void* state) const override;

    bool is_running() const { return header_words_ != 0; }
    /// The record variables in the header.
    std::vector<std::string> remembered() const;
    bool has_row(const void* state) const { return !is_running() || *static_cast<const std::int64_t*>(state) != 0; }

    /// Adds each row of `arguments` to its running state, as `Aggregation::add_running` does.
    row::VectorPtr add_running(const row::Vector& arguments, const Batch& records, void* const* states,
                               detail::Pages& pages, bool undo, Failures& failures) const;

    /// A batch of the states' keys, windows and rows. `starts` and `ends` are empty if there are no windows.
    Batch results(row::VectorPtr keys, void* const* states, std::span<const Micros> starts,
                  std::span<const Micros> ends, detail::Pages* pages, Failures& failures) const;

private:
    void* body(void* state) const { return static_cast<std::int64_t*>(state) + header_words_; }
    const void* body(const void* state) const { return static_cast<const std::int64_t*>(state) + header_words_; }
    Array<void*> bodies(std::span<void* const> states) const;

    expr::Aggregation aggregation_;
    expr::Scope result_scope_;
    std::vector<std::size_t> remembered_;  // Places in the result scope.
    std::size_t header_words_;
};

}  // namespace keyline::job
