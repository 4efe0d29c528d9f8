#include <keyline/detail/packed_rows.hpp>

#include "base/gather.hpp"

#include <algorithm>

namespace keyline::detail {
namespace {

std::size_t size_of(const PackedRows& column) {
    return column.parts.empty() ? column.tags.size() : column.parts.front().size();
}

template <class Select>
ColumnPtr select_rows(const PackedRows& from, Rows rows, Select select) {
    auto out = std::make_unique<PackedRows>(0);
    for (const ByteRows& part : from.parts) out->parts.push_back(gather(part, rows));
    if (!from.tags.empty()) out->tags = gather(from.tags, rows);
    Array<std::uint32_t> riding;
    if (!from.rider_of.empty()) {
        for (const std::uint32_t row : rows) {
            const bool rides = from.rider_of[row] != PackedRows::no_rider;
            out->rider_of.push_back(rides ? static_cast<std::uint32_t>(riding.size()) : PackedRows::no_rider);
            if (rides) riding.push_back(from.rider_of[row]);
        }
        if (riding.empty() || riding.size() == rows.size()) out->rider_of.clear();
        rows = riding;
    }
    if (rows.empty()) return out;
    for (const ColumnPtr& rider : from.riders) out->riders.push_back(select(*rider, rows));
    return out;
}

}  // namespace

ColumnPtr PackedRows::copy(Rows rows) const {
    return select_rows(*this, rows, [](const Column& rider, Rows some) { return rider.copy(some); });
}

ColumnPtr PackedRows::take(Rows rows) {
    return select_rows(*this, rows, [](Column& rider, Rows some) { return rider.take(some); });
}

void PackedRows::append(std::span<Column* const> others) {
    std::vector<PackedRows*> all{this};
    for (Column* other : others) all.push_back(static_cast<PackedRows*>(other));

    const bool has_tags = std::ranges::any_of(all, [](const PackedRows* one) { return !one->tags.empty(); });
    const bool is_sparse = std::ranges::any_of(
        all, [&](const PackedRows* one) { return !one->rider_of.empty() || one->riders.size() != riders.size(); });
    Array<std::uint8_t> all_tags;
    Array<std::uint32_t> places;
    std::uint32_t riding = 0;
    for (const PackedRows* one : all) {
        const std::size_t size = size_of(*one);
        if (has_tags && one->tags.empty()) std::fill_n(all_tags.extend(size), size, plain);
        all_tags.append(one->tags);
        for (std::size_t row = 0; is_sparse && row < size; ++row)
            places.push_back(one->rider(row) == no_rider ? no_rider : riding++);
    }
    tags = std::move(all_tags);
    rider_of = std::move(places);

    for (const PackedRows* other : std::span(all).subspan(1)) {
        for (std::size_t part = 0; part < parts.size(); ++part) detail::append(parts[part], other->parts[part]);
    }
    std::erase_if(all, [](const PackedRows* one) { return one->riders.empty(); });
    if (all.empty()) return;
    if (all.front() != this) riders = std::move(all.front()->riders);
    for (std::size_t number = 0; number < riders.size(); ++number) {
        std::vector<Column*> more;
        for (const PackedRows* other : std::span(all).subspan(1)) more.push_back(other->riders[number].get());
        if (!more.empty()) riders[number]->append(more);
    }
}

}  // namespace keyline::detail
