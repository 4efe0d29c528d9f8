#include "job/flow/batch_part.hpp"

namespace keyline::job {

BatchPart::BatchPart(const Batch& whole, RowList rows, void* const* states)
    : batch(rows.size()), rows_(std::move(rows)) {
    const auto part_of = [&](const row::VectorPtr& all) {
        return !all || batch.size == whole.size ? all : row::take(*all, rows_);
    };
    for (std::size_t slot = 0; slot < slot_count; ++slot) batch.slots[slot] = part_of(whole.slots[slot]);
    batch.key = part_of(whole.key);
    for (const std::uint32_t row : rows_) {
        this->states.push_back(states[row]);
        if (!whole.times.empty()) times_.push_back(whole.times[row]);
    }
    batch.times = times_;
}

void BatchPart::emit(const Outlet& outlet, RowList chosen, Produced& out) const {
    outlet.emit(batch, std::move(chosen), out);
    out.rows = out.rows ? detail::gather(rows_, *out.rows) : rows_;
    for (Failure& failure : out.failures) failure.row = rows_[failure.row];
}

}  // namespace keyline::job
