#include "dataflow/position.hpp"

#include <numeric>

namespace keyline::dataflow {

Array<std::uint64_t>& Positions::heads(std::size_t size) {
    if (heads_.empty()) {
        heads_.resize(size);
        std::iota(heads_.begin(), heads_.end(), first_);
    }
    return heads_;
}

std::size_t Positions::count_before(const Position& limit, std::size_t begin, std::size_t end) const {
    std::size_t low = begin;
    for (std::size_t high = end; low < high;) {
        const std::size_t middle = (low + high) / 2;
        if (head(middle) < limit.head || (head(middle) == limit.head && tail(middle) < limit.tail)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low - begin;
}

Positions Positions::gather(Rows rows) const {
    Positions gathered;
    if (heads_.empty()) {
        const std::uint64_t first = first_;
        std::uint64_t* const heads = gathered.heads_.extend(rows.size());
        for (std::size_t i = 0; i < rows.size(); ++i) heads[i] = first + rows[i];
    } else {
        gathered.heads_ = detail::gather(heads_, rows);
    }
    if (!tails.empty()) gathered.tails = detail::gather(tails, rows);
    return gathered;
}

void Positions::append(std::size_t size, const Positions& more, std::size_t more_size) {
    std::uint64_t* const added = heads(size).extend(more_size);
    for (std::size_t row = 0; row < more_size; ++row) added[row] = more.head(row);
    if (tails.empty() && more.tails.empty()) return;
    while (tails.size() < size) tails.end_row();
    for (std::size_t row = 0; row < more_size; ++row) tails.push_back(more.tail(row));
}

}  // namespace keyline::dataflow
