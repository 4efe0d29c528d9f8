#pragma once

#include "expr/aggregation.hpp"
#include "job/flow/batch.hpp"
#include "job/flow/description.hpp"

namespace keyline::job {

/// One group's aggregates, and the row that they stand for.
///
/// A table's row is not stored, but computed again when it is needed as an old row. So that it can be, the state of any
/// form but a window's starts with a header of words: a tally, and the record variables that the row was made with.
class AggregateState final : public StateType {
public:
    using Form = AggregateForm;

    /// The rows of a table that are in a group.
    struct Members {
        std::uint64_t last_number;
        detail::Collection numbers;  // Of their arrivals, by the keys that they had before they were regrouped.
    };

    /// The tally of a key for which `until` has held.
    static constexpr std::int64_t finished = -1;

    /// `aggregation` is removable if the form is.
    AggregateState(const expr::Aggregation& aggregation, expr::Scope result_scope, Form form);

    void init(void* place) const override { std::memset(place, 0, size); }
    void destroy(void* state) const override;
    void discard(const void* state, detail::Pages& pages) const override;
    bool is_vacant(const void* state) const override { return !has_row(state); }
    std::size_t heap_bytes(const void* state) const override;
    void encode(const void* state, Array<char>& out) const override;
    void decode(std::string_view bytes, void* state) const override;

    Form form() const { return form_; }
    const expr::Aggregation& aggregation() const { return aggregation_; }
    /// The record variables in the header.
    std::vector<std::string> remembered() const;

    /// It is 0 for a key with no row. Where records leave or are counted, it is their number.
    static std::int64_t& tally(void* state) { return *static_cast<std::int64_t*>(state); }
    bool has_row(const void* state) const {
        return form_ == Form::windowed || *static_cast<const std::int64_t*>(state) != 0;
    }
    bool is_finished(void* state) const { return form_ == Form::until && tally(state) == finished; }
    /// The aggregation's own state.
    void* body(void* state) const { return static_cast<char*>(state) + body_offset_; }
    /// Only for the form `with_members`.
    Members& members(void* state) const { return *(static_cast<Members*>(body(state)) - 1); }

    /// The result scope of the records' results.
    expr::Inputs groups(Batch records) const;
    /// Notes that the states at `rows` have had their results computed with these variables.
    void remember(const expr::Inputs& groups, Rows rows, void* const* states) const;

    /// Adds each row of `arguments` to its running state, as `Aggregation::add_running` does.
    row::VectorPtr add_running(const row::Vector& arguments, const Batch& records, void* const* states,
                               detail::Pages& pages, bool undo, Failures& failures,
                               const expr::Aggregation::Guard& guard = {}) const;

    /// Counts a move of a removable state, and gives what is to be done to its body. Nothing leaves an empty group.
    expr::Move count(expr::Move move) const;

    /// A batch of the states' keys, windows and rows. `starts` and `ends` are empty if there are no windows.
    Batch results(row::VectorPtr keys, void* const* states, std::span<const Micros> starts,
                  std::span<const Micros> ends, detail::Pages* pages, Failures& failures) const;

private:
    const void* body(const void* state) const { return body(const_cast<void*>(state)); }
    const Members& members(const void* state) const { return members(const_cast<void*>(state)); }
    bool has_members() const { return form_ == Form::with_members; }
    Array<void*> bodies(std::span<void* const> states) const;
    row::VectorPtr remembered_headers(std::span<void* const> states) const;

    expr::Aggregation aggregation_;
    expr::Scope result_scope_;
    Form form_;
    std::vector<std::size_t> remembered_;  // Places in the result scope.
    std::optional<std::size_t> headers_;   // The place of `$headers`, whose text follows the words.
    std::size_t header_words_;
    std::size_t body_offset_;
};

}  // namespace keyline::job
