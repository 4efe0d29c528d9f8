#include "dataflow/windows/cell.hpp"

#include <algorithm>
#include <bit>

namespace keyline::dataflow {
namespace {

std::size_t alignment_for(const StateType& inner) { return std::max(inner.alignment, sizeof(std::uint64_t)); }
std::size_t stride_of(const StateType& inner) { return round_up(inner.size, inner.alignment); }

}  // namespace

CellType::CellType(const std::shared_ptr<const StateType>& inner, std::int64_t count)
    : StateType(alignment_for(*inner) + count * stride_of(*inner), alignment_for(*inner), inner->plain),
      inner_(inner),
      first_(alignment),
      stride_(stride_of(*inner)),
      count_(count) {
    KEYLINE_CHECK(count >= 1 && count <= most_states);
}

void CellType::init(void* place) const {
    mask(place) = 0;
    for (std::int64_t index = 0; index < count_; ++index) inner_->init(state(place, index));
}

void CellType::relocate(void* from, void* to) const {
    mask(to) = mask(from);
    for (std::int64_t index = 0; index < count_; ++index) inner_->relocate(state(from, index), state(to, index));
}

void CellType::destroy(void* cell) const {
    for (std::int64_t index = 0; index < count_; ++index) inner_->destroy(state(cell, index));
}

std::size_t CellType::heap_bytes(const void* cell) const {
    std::size_t bytes = 0;
    for (std::int64_t index = 0; index < count_; ++index)
        bytes += inner_->heap_bytes(state(const_cast<void*>(cell), index));
    return bytes;
}

void CellType::encode(const void* cell, Array<char>& out) const {
    void* const states = const_cast<void*>(cell);
    stored::write_count(out, mask(states));
    for (std::uint64_t left = mask(states); left != 0; left &= left - 1) {
        const void* const one = state(states, std::countr_zero(left));
        if (std::has_single_bit(left)) return inner_->encode(one, out);  // The last needs no size.
        Array<char> bytes;
        inner_->encode(one, bytes);
        stored::write_text(out, stored::view(bytes));
    }
}

void CellType::decode(std::string_view bytes, void* cell) const {
    for_each_encoded(bytes, [&](int index, std::string_view one) {
        if (index >= count_) stored::throw_malformed();
        mask(cell) |= std::uint64_t{1} << index;
        inner_->decode(one, state(cell, index));
    });
}

}  // namespace keyline::dataflow
