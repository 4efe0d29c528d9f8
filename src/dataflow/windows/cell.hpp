#pragma once

#include "base/names.hpp"

#include <bit>
#include <memory>

namespace keyline::dataflow {

/// A key's states for some neighbouring slices or windows, kept together so that one probe finds them all. It starts
/// with a mask of those that have had a record, and is stored as that mask and their states.
class CellType final : public StateType {
public:
    static constexpr std::int64_t most_states = 64;

    CellType(const std::shared_ptr<const StateType>& inner, std::int64_t count);

    const StateType& inner() const { return *inner_; }
    std::int64_t count() const { return count_; }
    static std::uint64_t& mask(void* cell) { return *static_cast<std::uint64_t*>(cell); }
    void* state(void* cell, std::size_t index) const { return static_cast<char*>(cell) + first_ + index * stride_; }

    /// Appends the states of these panes, as runs of neighbours.
    void add_runs(void* cell, std::uint64_t panes, Array<detail::StateRun>& runs) const {
        while (panes != 0) {
            const int first = std::countr_zero(panes);
            runs.push_back(
                {nullptr, state(cell, first), stride_, static_cast<std::size_t>(std::countr_one(panes >> first))});
            panes &= panes + (std::uint64_t{1} << first);
        }
    }

    /// Calls `visit(index, bytes)` for each state in an encoded cell.
    template <class Visit>
    static void for_each_encoded(std::string_view bytes, Visit visit) {
        for (std::uint64_t left = stored::read_count(bytes); left != 0; left &= left - 1) {
            visit(std::countr_zero(left), std::has_single_bit(left) ? bytes : stored::read_text(bytes));
        }
    }

    void init(void* place) const override;
    void relocate(void* from, void* to) const override;
    void destroy(void* cell) const override;
    std::size_t heap_bytes(const void* cell) const override;
    void encode(const void* cell, Array<char>& out) const override;
    void decode(std::string_view bytes, void* cell) const override;

private:
    std::shared_ptr<const StateType> inner_;
    std::size_t first_;
    std::size_t stride_;
    std::int64_t count_;
};

/// The bits from `first` to `last`, both included.
constexpr std::uint64_t bit_range(std::int64_t first, std::int64_t last) {
    return (~std::uint64_t{0} >> (63 - last)) & (~std::uint64_t{0} << first);
}

}  // namespace keyline::dataflow
