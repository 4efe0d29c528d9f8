#include "dataflow/batch.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace keyline::dataflow {
namespace {

/// The rows without their values and keys.
Batch without_columns(const Batch& from, Rows rows, bool with_times = true) {
    Batch out;
    out.size = rows.size();
    out.positions = from.positions.gather(rows);
    if (with_times && !from.times.empty()) out.times = detail::gather(from.times, rows);
    if (!from.watermarks.empty()) out.watermarks = detail::gather(from.watermarks, rows);
    return out;
}

void append_times(Array<Micros>& times, std::size_t size, const Array<Micros>& more, std::size_t more_size) {
    if (times.empty() && more.empty()) return;
    if (times.empty()) std::fill_n(times.extend(size), size, start_of_time);
    if (more.empty()) std::fill_n(times.extend(more_size), more_size, start_of_time);
    times.append(more);
}

void append_columns(std::span<Batch> parts, ColumnPtr Records::* column) {
    if (!(parts.front().*column)) return;
    std::vector<Column*> others;
    for (const Batch& part : parts.subspan(1)) others.push_back((part.*column).get());
    (parts.front().*column)->append(others);
}

/// Sorts rows that are made of sorted runs, by merging neighbouring runs.
template <class Less>
Array<std::uint32_t> merge_runs(std::vector<std::size_t> bounds, Less less) {
    Array<std::uint32_t> order = row_range(0, bounds.back());
    Array<std::uint32_t> merged(order.size());
    while (bounds.size() > 2) {
        std::size_t kept = 1;
        for (std::size_t run = 0; run + 1 < bounds.size(); run += 2) {
            const std::size_t end = bounds[std::min(run + 2, bounds.size() - 1)];
            const std::uint32_t* left = order.data() + bounds[run];
            const std::uint32_t* right = order.data() + bounds[run + 1];
            const std::uint32_t* const left_end = right;
            const std::uint32_t* const right_end = order.data() + end;
            std::uint32_t* out = merged.data() + bounds[run];
            while (left != left_end && right != right_end) {  // Which side is next cannot be predicted, so no branch.
                const bool from_right = less(*right, *left);
                *out++ = from_right ? *right : *left;
                right += from_right;
                left += !from_right;
            }
            std::copy(right, right_end, std::copy(left, left_end, out));
            bounds[kept++] = end;
        }
        bounds.resize(kept);
        std::swap(order, merged);
    }
    return order;
}

/// The same by counting, which keeps the order of equal heads. Those of a batch lie close together, so it takes one or
/// two passes however many runs there are.
Array<std::uint32_t> sort_heads(std::span<const std::uint64_t> heads) {
    const auto [least, most] = std::ranges::minmax(heads);
    std::uint64_t indexes = 0;
    for (const std::uint64_t head : heads) indexes |= index_of(head);
    const auto close_up = [first = chunk_of(least), width = std::bit_width(indexes)](std::uint64_t head) {
        return (chunk_of(head) - first) << width | index_of(head);
    };
    const auto bits = static_cast<unsigned>(std::bit_width(close_up(most) | indexes));
    const auto digit_bits = static_cast<unsigned>(std::bit_width(2 * heads.size()));
    const std::size_t digits = std::size_t{1} << digit_bits;

    Array<std::uint32_t> order = row_range(0, heads.size());
    Array<std::uint32_t> sorted(heads.size());
    Array<std::uint32_t> starts(digits);
    for (unsigned shift = 0; shift < bits; shift += digit_bits) {
        const auto digit_of = [&](std::uint64_t head) { return close_up(head) >> shift & (digits - 1); };
        std::ranges::fill(starts, 0);
        for (const std::uint64_t head : heads) ++starts[digit_of(head)];
        std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
        for (const std::uint32_t row : order) sorted[starts[digit_of(heads[row])]++] = row;
        std::swap(order, sorted);
    }
    return order;
}

ByteRows numbered_tails(const Positions& parents, Rows rows) {
    ByteRows tails;
    std::uint32_t number = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        number = i != 0 && rows[i] == rows[i - 1] ? number + 1 : 0;
        tails.write(parents.tail(rows[i]));
        write_child_number(tails.bytes(), number);
        tails.end_row();
    }
    return tails;
}

}  // namespace

Batch Batch::copy(Rows rows) const {
    if (rows.empty()) return {};
    Batch out = without_columns(*this, rows);
    out.values = values->copy(rows);
    if (keys) out.keys = keys->copy(rows);
    return out;
}

Batch Batch::take(Rows rows) {
    if (rows.empty()) return {};
    Batch out = without_columns(*this, rows);
    out.values = values->take(rows);
    if (keys) out.keys = keys->take(rows);
    return out;
}

void Batch::keep(Rows rows) { set_records(take(rows)); }

void Batch::set_records(Batch&& other) {
    static_cast<Records&>(*this) = std::move(static_cast<Records&>(other));
    positions = std::move(other.positions);
    watermarks = std::move(other.watermarks);
    other.size = 0;
}

Array<std::uint32_t> row_range(std::size_t begin, std::size_t end) {
    Array<std::uint32_t> rows(end - begin);
    std::iota(rows.begin(), rows.end(), static_cast<std::uint32_t>(begin));
    return rows;
}

Array<std::uint32_t> rows_that_did_not_fail(std::size_t begin, std::size_t end, const Failures& failures) {
    Array<std::uint32_t> rows;
    auto failure = failures.begin();
    for (auto row = static_cast<std::uint32_t>(begin); row < end; ++row) {
        if (failure != failures.end() && failure->row == row) {
            ++failure;
        } else {
            rows.push_back(row);
        }
    }
    return rows;
}

Batch concatenate(std::span<Batch> parts) {
    if (parts.empty()) return {};
    Batch& out = parts.front();
    if (parts.size() == 1) return std::move(out);
    append_columns(parts, &Records::values);
    append_columns(parts, &Records::keys);
    for (const Batch& part : parts.subspan(1)) {
        out.positions.append(out.size, part.positions, part.size);
        append_times(out.times, out.size, part.times, part.size);
        append_times(out.watermarks, out.size, part.watermarks, part.size);
        out.size += part.size;
    }
    return std::move(out);
}

Batch merge(std::span<Batch> parts) {
    std::vector<std::size_t> bounds{0};
    for (const Batch& part : parts) bounds.push_back(bounds.back() + part.size);
    Batch all = concatenate(parts);
    if (parts.size() <= 1) return all;

    const std::uint64_t* const heads = all.positions.heads(all.size).data();
    const ByteRows& tails = all.positions.tails;
    const auto by_head = [=](std::uint32_t a, std::uint32_t b) { return heads[a] < heads[b]; };
    const auto by_both = [&, heads](std::uint32_t a, std::uint32_t b) {
        return heads[a] != heads[b] ? heads[a] < heads[b] : tails[a] < tails[b];
    };
    std::erase_if(bounds, [&](std::size_t bound) {
        const auto row = static_cast<std::uint32_t>(bound);
        return row != 0 && row != all.size && !(tails.empty() ? by_head(row, row - 1) : by_both(row, row - 1));
    });
    if (bounds.size() == 2) return all;
    if (!tails.empty()) return all.take(merge_runs(bounds, by_both));
    constexpr std::size_t most_merged_runs = 4;
    return all.take(bounds.size() - 1 > most_merged_runs ? sort_heads({heads, all.size}) : merge_runs(bounds, by_head));
}

Batch derive(Batch& in, std::size_t begin, Produced&& produced, Derivation how) {
    const std::size_t end = produced.resume_at.value_or(in.size);
    KEYLINE_CHECK(begin < end && end <= in.size);
    if (!produced.rows && (end - begin != in.size || !produced.failures.empty())) {
        produced.rows = rows_that_did_not_fail(begin, end, produced.failures);
    }

    Batch out;
    if (!produced.rows || (produced.rows->size() == in.size && end - begin == in.size && !how.expands)) {
        out.set_records(std::move(in));
        if (produced.values) out.values = std::move(produced.values);
        if (produced.keys) out.keys = std::move(produced.keys);
    } else if (const Rows rows = *produced.rows; !rows.empty()) {
        const auto from_input = [&](const ColumnPtr& column) -> ColumnPtr {
            return !column ? nullptr : how.expands ? column->copy(rows) : column->take(rows);
        };
        out = without_columns(in, rows, produced.times.empty());
        out.values = produced.values ? std::move(produced.values) : from_input(in.values);
        out.keys = produced.keys ? std::move(produced.keys) : from_input(in.keys);
        if (how.expands && how.numbers_children) out.positions.tails = numbered_tails(in.positions, rows);
    }
    if (out.size != 0 && !produced.times.empty()) out.times = std::move(produced.times);

    // NOLINTNEXTLINE(bugprone-use-after-move): only its records were moved.
    if (produced.resume_at && end < in.size) {
        out.frontier = in.positions[end];
    } else {
        out.frontier = std::move(in.frontier);
        out.marker = std::exchange(in.marker, {});
    }
    return out;
}

}  // namespace keyline::dataflow
