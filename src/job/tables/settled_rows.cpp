#include "job/tables/settled_rows.hpp"

#include "job/flow/key_chains.hpp"
#include "job/flow/stored_row.hpp"
#include "row/column.hpp"

namespace keyline::job {
namespace {

/// The state of a key whose row was deleted is empty.
class SettledRows final : public detail::Aggregator {
public:
    SettledRows(Keeps keeps, const Shape& shape, Outlet outlet)
        : keeps_(keeps), shape_(shape), outlet_(std::move(outlet)) {}

    void add(const Records& in, Rows rows, void* const* states, Failures& /*failures*/) override {
        const Batch batch(in);
        if (keeps_ == Keeps::first) {
            for (std::size_t i = 0; i < rows.size(); ++i) {
                if (!stored_row::has_value(states[i]))
                    stored_row::set(states[i], *batch.slots[value_slot], rows[i], bytes_);
            }
            return;
        }
        const row::VectorPtr& absent = batch.slots[is_absent_slot];
        chains_.link({states, rows.size()});
        for (const std::uint32_t i : chains_.last_rows()) {
            if (absent && absent->values<std::uint8_t>()[rows[i]] != 0) {
                stored_row::clear(states[i]);
            } else {
                stored_row::set(states[i], *batch.slots[value_slot], rows[i], bytes_);
            }
        }
    }

    void merge(std::span<void* const> /*into*/, const void* const* /*from*/) override {
        KEYLINE_CHECK(!"which row is kept depends on order");
    }

    void results(const detail::Groups& groups, Produced& out) override {
        Batch batch(groups.keys.size());
        RowList present;
        for (std::uint32_t row = 0; row < batch.size; ++row) {
            if (stored_row::has_value(groups.states[row])) present.push_back(row);
        }
        batch.slots[value_slot] = stored_row::load(shape_.value, {groups.states, batch.size});
        outlet_.emit(batch, std::move(present), out, row::read_keys(shape_.key_type(), groups.keys));
    }

private:
    Keeps keeps_;
    const Shape& shape_;
    Outlet outlet_;
    KeyChains chains_;
    Array<char> bytes_;
};

}  // namespace

detail::NodeId add_settled_rows(detail::Graph& graph, detail::NodeId input, std::string name, Keeps keeps,
                                const Shape& shape, const Outlet& outlet) {
    detail::WindowSpec spec;
    spec.name = std::move(name);
    spec.make = [keeps, &shape, outlet] { return std::make_unique<SettledRows>(keeps, shape, outlet); };
    spec.state = row_state(keeps == Keeps::first ? "earliest row" : "last row", shape.value, shape.key_type());
    return detail::add_window(graph, input, std::move(spec));
}

}  // namespace keyline::job
