#include "dataflow/packed/reshaping.hpp"

#include "dataflow/batch.hpp"
#include "dataflow/windows/partials.hpp"

#include <algorithm>

namespace keyline::dataflow {
namespace {

class Reshaping final : public detail::Logic {
public:
    explicit Reshaping(Reshape reshape) : reshape_(std::move(reshape)) {}

    void apply(Records& in, std::size_t, void* const*, Produced& out) override {
        reshape_(in, PackedRows::in(in.values), out);
    }

private:
    Reshape reshape_;
};

}  // namespace

detail::NodeId add_reshaping(detail::Graph& graph, detail::NodeId input, Reshape reshape, bool sets_keys,
                             bool expands) {
    const auto make = [reshape = std::move(reshape)] { return std::make_unique<Reshaping>(reshape); };
    return add_transform(graph, input, {.make = make, .sets_keys = sets_keys, .expands = expands});
}

detail::NodeId add_right_side(detail::Graph& graph, detail::NodeId input) {
    return add_reshaping(graph, input,
                         [](Records& in, PackedRows& values, Produced&) { add_to_tags(values, in.size, right_side); });
}

void add_to_tags(PackedRows& values, std::size_t size, std::uint8_t bits) {
    if (values.tags.empty()) std::fill_n(values.tags.extend(size), size, PackedRows::plain);
    for (std::uint8_t& tag : values.tags) tag |= bits;
}

void make_canonical(ColumnPtr& keys) {
    Keys canonical = keys->canonical();
    if (canonical.are_words()) canonical = detail::gather(canonical, row_range(0, canonical.size()));
    keys = std::make_unique<KeyColumn>(std::move(canonical));
}

void add_any_key(Keys& keys) { keys.add(std::string_view("any key.")); }

void carry_riders(const PackedRows& from, Rows rows, PackedRows& to) {
    if (from.riders.empty()) return;
    Array<std::uint32_t> riding;
    for (const std::uint32_t row : rows) {
        const std::uint32_t rider = row == PackedRows::no_rider ? row : from.rider(row);
        to.rider_of.push_back(rider == PackedRows::no_rider ? rider : static_cast<std::uint32_t>(riding.size()));
        if (rider != PackedRows::no_rider) riding.push_back(rider);
    }
    if (riding.empty() || riding.size() == rows.size()) to.rider_of.clear();
    if (riding.empty()) return;
    for (const ColumnPtr& rider : from.riders) to.riders.push_back(rider->copy(riding));
}

void move_riders(PackedRows& from, std::size_t size, Rows rows, PackedRows& to) {
    if (rows.size() != size) return carry_riders(from, rows, to);
    to.riders = std::move(from.riders);
    to.rider_of = std::move(from.rider_of);
}

std::string_view name_of(detail::JoinType type) {
    return type == detail::JoinType::inner ? "inner" : type == detail::JoinType::left ? "left" : "outer";
}

}  // namespace keyline::dataflow
