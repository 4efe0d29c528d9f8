#include "job/flow/packing.hpp"
#include "job/flow/stored_row.hpp"
#include "job/tables/fixed_table.hpp"
#include "job/tables/settled_rows.hpp"
#include "job/verb.hpp"

namespace keyline::job {
namespace {

class FirstRows final : public detail::Logic {
public:
    FirstRows(const Shape& shape, Needs later) : shape_(shape), later_(std::move(later)), outlet_(shape, later_) {}

    void apply(Records& in, std::size_t /*begin*/, void* const* states, Produced& out) override {
        Batch batch(in);
        RowList firsts;
        for (std::uint32_t row = 0; row < batch.size; ++row) {
            if (stored_row::has_value(states[row])) continue;
            stored_row::set(states[row], *batch.slots[value_slot], row, bytes_);
            firsts.push_back(row);
        }
        mark_as_new(batch, outlet_);
        outlet_.emit(batch, std::move(firsts), out);
    }

    void expire(const detail::Groups& groups, Produced& out) override {
        Batch batch(groups.keys.size());
        take_riders(PackedRows(), later_, batch);
        batch.slots[value_slot] = row::all_null(outlet_.type(), batch.size);
        batch.slots[is_absent_slot] = trues(batch.size);
        if (outlet_.carries(before_slot)) {
            batch.slots[before_slot] = stored_row::load(shape_.value, {groups.states, batch.size});
            batch.slots[was_absent_slot] = falses(batch.size);
        }
        outlet_.emit(batch, out);
    }

private:
    const Shape& shape_;
    Needs later_;
    Outlet outlet_;
    Array<char> bytes_;
};

class First final : public Step {
public:
    explicit First(const StepSite& site)
        : name_(site.name), where_(site.argument), input_(site.input), ttl_(site.ttl()) {
        site.need_stream();
        site.need_key();
        shape_ = site.input;
        shape_.key = shape_.key_type();
        shape_.table = TableShape{.deletes = ttl_.has_value(), .is_fixed = true};
    }

    Needs needs(const Needs& later) const override {
        return Needs{.uses = later.uses, .ordered = true}.add(Needs::whole_value());
    }

    Flow build(const Wiring& wiring) const override {
        warn_if_interleaved(wiring, input_, where_);
        const detail::NodeId keyed = with_keys(wiring.graph, wiring.input().node, input_, name_);
        if (!ttl_ && !wiring.later.each_change) {
            return {.node = add_settled_rows(wiring.graph, keyed, name_, Keeps::first, shape_,
                                             Outlet(shape_, wiring.later)),
                    .settled = true};
        }
        const auto make = [this, later = wiring.later] { return std::make_unique<FirstRows>(shape_, later); };
        return {add_stateful(wiring.graph, keyed, name_, make, row_state("first row", shape_.value, *shape_.key),
                             *shape_.key, ttl_)};
    }

private:
    std::string name_;
    const YamlNode& where_;
    Shape input_;
    std::optional<detail::TimeToLive> ttl_;
};

constexpr Option first_options[] = {ttl_option, id_option};

}  // namespace

extern constexpr Verb first_verb{
    .argument = {"first", Holds::nothing, "a table of each key's first record"},
    .options = first_options,
    .make = make_step<First>,
    .lesson =
        {
            .summary = "keeps each key's first record, and so removes repeats",
            .details = "Its rows never change, so the table also serves as a stream.",
            .source = bids::by_lot,
            .steps = "- first",
            .given = bids::three,
            .written = R"({"lot":"vase","price":10}
{"lot":"clock","price":3})",
        },
};

}  // namespace keyline::job
