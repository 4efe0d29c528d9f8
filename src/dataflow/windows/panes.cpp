#include "dataflow/windows/panes.hpp"

#include "row/time_text.hpp"

#include <algorithm>
#include <numeric>

namespace keyline::dataflow {

const std::vector<Run>& Assigner::assign(const Batch& batch, Micros watermark, const Setup* setup) {
    const auto size = static_cast<std::uint32_t>(batch.size);
    runs_.clear();
    if (slicing_.is_global()) {
        runs_.push_back({.end = size});
        return runs_;
    }
    KEYLINE_CHECK(batch.times.size() == size);
    const Micros* const times = batch.times.data();
    const Micros* const own = batch.watermarks.empty() ? nullptr : batch.watermarks.data();
    Failures late;
    Failures bad;
    for (std::uint32_t row = 0, end = 0; row < size; row = end) {
        end = row + 1;
        if (!is_reckonable(times[row])) {
            bad.push_back({row, unreckonable_time});
            continue;
        }
        if (!slice_.holds(times[row])) slice_ = slicing_.slice_at(times[row]);
        const Slicing::Slice slice = slice_;
        const Micros reached = own == nullptr ? watermark : std::max(watermark, own[row]);
        if (reached < slice.first_end) {
            while (end < size && slice.holds(times[end]) && (own == nullptr || own[end] < slice.first_end)) ++end;
            runs_.push_back({row, end, slice.number, slice.first_window, slice.last_window});
            continue;
        }
        if (setup != nullptr) {
            late.push_back({row, "its time is " + row::timestamp_text(times[row]) + ", and its window ending at " +
                                     row::timestamp_text(slice.first_end) + " had closed"});
        }
        const std::int64_t first_open = slicing_.overlaps() ? slicing_.first_open(reached) : slice.last_window + 1;
        if (first_open <= slice.last_window)
            runs_.push_back({row, end, slice.number, first_open, slice.last_window, true});
    }
    if (setup != nullptr) {
        setup->set_aside_late(batch, std::move(late));
        setup->ledger.add(Reject::Kind::bad, batch, std::move(bad), setup->name);
    }
    return runs_;
}

Panes::Panes(state::Space& space, const detail::StateSpec& spec, std::int64_t per_block, state::TableId table)
    : cell_(std::make_shared<CellType>(spec.type, per_block)), blocks_(space, {cell_, spec.word_keys}, table) {}

Task<> Panes::add(const Keys& keys, std::span<const Target> targets, const Add& add, Failures& failures) {
    pieces_.clear();
    for (const Target& target : targets) {
        for (state::Block block = block_of(target.first), last = block_of(target.last); block <= last; ++block) {
            const std::int64_t start = block * cell_->count();
            pieces_.push_back({block,
                               {target.begin, target.end, std::max<std::int64_t>(target.first - start, 0),
                                std::min(target.last - start, cell_->count() - 1)}});
        }
    }
    const auto order = [](const Piece& piece) { return std::pair(piece.block, piece.target.begin); };
    if (!std::ranges::is_sorted(pieces_, {}, order)) std::ranges::sort(pieces_, {}, order);

    for (auto first = pieces_.begin(), end = first; first != pieces_.end(); first = end) {
        end = std::find_if(first, pieces_.end(), [&](const Piece& piece) { return piece.block != first->block; });
        const bool is_whole = first->target.end - first->target.begin == keys.size();
        rows_.clear();
        for (auto piece = first; !is_whole && piece != end; ++piece) {
            for (std::uint32_t row = piece->target.begin; row < piece->target.end; ++row) rows_.push_back(row);
        }
        const Keys some = is_whole ? Keys() : detail::gather(keys, rows_);
        const Keys& wanted = is_whole ? keys : some;

        const std::shared_ptr<state::HotTable> table = blocks_.table(first->block);
        if (table->is_backed()) co_await table->load(wanted);
        cells_.resize(wanted.size());
        table->resolve(wanted, 0, cells_.data());
        add_to_cells({first, end}, add, failures);
        table->measure(cells_);
    }
}

void Panes::add_to_cells(std::span<const Piece> pieces, const Add& add, Failures& failures) {
    const CellType& type = *cell_;
    void* const* cells = cells_.data();
    // Pane by pane, a cell's states would each be fetched from memory anew. So rows go in groups that stay in the
    // cache.
    for (const Piece& piece : pieces) {
        const auto [begin, end, first, last] = piece.target;
        const auto panes = static_cast<std::uint32_t>(last - first + 1);
        const std::uint32_t group = std::max<std::uint32_t>(2 * batch_rows / panes, 1);
        for (std::uint32_t row = begin, count = 0; row < end; row += count, cells += count) {
            count = std::min(group, end - row);
            rows_.resize(count * panes);
            states_.resize(count * panes);
            for (std::uint32_t pane = 0; pane < panes; ++pane) {
                const std::ptrdiff_t offset =
                    static_cast<char*>(type.state(*cells, first + pane)) - static_cast<char*>(*cells);
                void** const states = states_.data() + pane * count;
                std::iota(rows_.data() + pane * count, rows_.data() + (pane + 1) * count, row);
                for (std::size_t i = 0; i < count; ++i) states[i] = static_cast<char*>(cells[i]) + offset;
            }
            Failures failed;
            add(rows_, states_.data(), failed);

            if (failed.empty()) {
                const std::uint64_t bits = bit_range(first, last);
                for (std::size_t i = 0; i < count; ++i) CellType::mask(cells[i]) |= bits;
                continue;
            }
            auto failure = failed.begin();
            for (std::uint32_t i = 0; i < count * panes; ++i) {
                if (failure != failed.end() && failure->row == i) {
                    failures.push_back({rows_[i], std::move(failure++->reason)});
                } else {
                    CellType::mask(cells[i % count]) |= std::uint64_t{1} << (first + i / count);
                }
            }
        }
    }
}

}  // namespace keyline::dataflow
