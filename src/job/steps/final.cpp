#include "job/key_chains.hpp"
#include "job/step.hpp"
#include "job/steps/steps.hpp"
#include "job/stored_row.hpp"
#include "row/column.hpp"

namespace keyline::job {
namespace {

/// Keeps each key's last row. The state of a key whose row was deleted is empty.
class LastRows final : public detail::Aggregator {
public:
    LastRows(const Shape& shape, Outlet outlet) : shape_(shape), outlet_(std::move(outlet)) {}

    void add(const Records& in, Rows rows, void* const* states, Failures& /*failures*/) override {
        const Batch batch(in);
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
        KEYLINE_CHECK(!"the last row depends on order");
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
    const Shape& shape_;
    Outlet outlet_;
    KeyChains chains_;
    Array<char> bytes_;
};

class Final final : public Step {
public:
    explicit Final(const StepSite& site) : name_(site.name) {
        site.need_table();
        if (const YamlNode* const source = site.input.endless) {
            site.argument.refuse_name("`final` waits for the end of input, and source `" + source->name + "` never ends",
                                      "give the source `end: now`, or use `updates` or `changes`");
        }
        shape_ = {.value = site.input.value, .key = site.input.key};
    }

    /// The whole row is kept, so that the state stays good when later steps change.
    Needs needs(const Needs& /*later*/) const override { return Needs::whole_value(); }

    Flow build(const Wiring& wiring) const override {
        const Outlet outlet(shape_, {.uses = wiring.later.uses});
        if (wiring.input().settled) {
            const auto apply = [outlet](Batch& batch, Produced& out) { outlet.emit(batch, batch.present_rows(), out); };
            return {add_stateless(wiring.graph, wiring.input().node, name_, false, apply)};
        }
        detail::WindowSpec spec;
        spec.name = name_;
        spec.make = [this, outlet] { return std::make_unique<LastRows>(shape_, outlet); };
        spec.state = row_state("last row", shape_.value, shape_.key_type());
        return {detail::add_window(wiring.graph, wiring.input().node, std::move(spec))};
    }

private:
    std::string name_;
};

}  // namespace

std::unique_ptr<Step> make_final(const StepSite& site) { return std::make_unique<Final>(site); }

}  // namespace keyline::job
