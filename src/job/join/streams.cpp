#include "dataflow/windows/slicing.hpp"
#include "job/join/joining.hpp"
#include "job/yaml/entries.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

using row::VectorPtr;

Micros reach_of(const YamlNode* value) {
    if (value == nullptr) return 0;
    const Micros reach = duration_of(*value);
    if (reach > dataflow::longest_duration) value->refuse("this is over 10,000 years", "write `within: forever`");
    return reach;
}

std::optional<detail::JoinRange> read_range(const StepSite& site) {
    const YamlNode* const within = site.entries.find("within");
    if (within == nullptr) {
        site.argument.refuse_name("a join of streams needs `within`, which says how long records are kept",
                                  "add `within: 5m`, `within: {before: 0s, after: 1h}` or `within: forever`");
    }
    if (within->text == "forever") return std::nullopt;
    if (!site.input.has_time() || !site.other->has_time()) {
        within->refuse(fmt::format("`within` compares times, and {} have none",
                                   site.input.has_time() ? fmt::format("the records of `{}`", site.argument.text)
                                                         : "these records"),
                       "give every source that feeds it `time: FIELD`, or write `within: forever`");
    }
    for (const Shape* side : {&site.input, site.other}) side->need_moving_time("a join with `within`");
    if (const YamlNode* const ttl = site.entries.find("ttl")) {
        ttl->refuse_name("a record goes once no match can come, and expiring it sooner would lose pairs",
                         "remove `ttl`, or write `within: forever`");
    }
    if (within->form != YamlNode::Form::map) return {{reach_of(within), reach_of(within)}};
    if (within->children.empty()) within->refuse("`within` needs `before`, `after` or both");
    return {{reach_of(within->find("before")), reach_of(within->find("after"))}};
}

class StreamJoin final : public Step {
public:
    explicit StreamJoin(const StepSite& site)
        : name_(site.name),
          type_(join_type(site)),
          added_(site),
          joined_(joined_shape(site, added_.type(), join_key_type(site, type_))),
          range_(read_range(site)),
          ttl_(site.ttl(joined_)),
          own_(site.input, joined_),
          other_(*site.other, joined_) {
        shape_ = joined_;
    }

    Needs needs(const Needs& /*later*/) const override { return own_.packing.needs(); }
    Needs other_needs(const Needs& /*later*/) const override { return other_.packing.needs(); }

    Flow build(const Wiring& wiring) const override {
        const std::string stored =
            fmt::format("{} and {}", own_.packing.type().to_string(), other_.packing.type().to_string());
        const Description shown{Description::Kind::joined_records, *shape_.key,
                                row::Type::record({{"records", row::Type::list(own_.packing.type())},
                                                   {"others", row::Type::list(other_.packing.type())}})};
        const detail::NodeId pairs = detail::add_stream_join(
            wiring.graph,
            {packed_step(name_, stored, shown, ttl_), add_side(wiring, own_, 0), add_side(wiring, other_, 1), type_},
            range_);
        const Needs others = wiring.later.without_value().add(Needs::whole_value());
        const auto apply = [this, outlet = Outlet(shape_, wiring.later),
                            own_part = own_.packing.part_for(added_.own_needs(wiring.later)),
                            other_part = other_.packing.part_for(others)](PackedRows& rows, Batch& batch,
                                                                          Produced& out) {
            const RowList causes = causes_of(rows);
            Batch other(batch.size);
            own_.packing.unpack(std::move(rows.parts[0]), own_part, batch);
            other_.packing.unpack(std::move(rows.parts[1]), other_part, other);
            batch.slots[value_slot] = added_.combine(outlet.type(), *batch.slots[value_slot], other.slots[value_slot]);
            for (std::size_t slot = value_slot + 1; slot < slot_count; ++slot) {
                VectorPtr& variable = batch.slots[slot];
                if (variable) variable = row::take(*row::concatenate(std::array{variable, other.slots[slot]}), causes);
            }
            outlet.emit(batch, out);
        };
        return {add_unpacking(wiring.graph, pairs, name_ + ".unpack", false, apply)};
    }

private:
    struct Side {
        Side(const Shape& input, const Shape& joined)
            : packing({.value = input.value, .variables = joined.variables}), conversion(*input.key, *joined.key) {}

        RecordPacking packing;
        KeyConversion conversion;
    };

    detail::NodeId add_side(const Wiring& wiring, const Side& side, std::size_t input) const {
        const auto apply = [&side](Batch& batch, Produced& out) {
            const VectorPtr keys = side.conversion(batch.key);
            auto rows = packed_rows(side.packing.pack(batch));
            rows->tags = match_tags(*keys);
            emit_packed(std::move(rows), batch.size, out, side.conversion.changes() ? keys : nullptr);
        };
        return add_stateless(wiring.graph, wiring.inputs[input].node, name_ + ".pack", side.conversion.changes(),
                             apply);
    }

    /// The record that gave each result, as its place among the own records followed by the others.
    static RowList causes_of(const PackedRows& rows) {
        RowList causes = all_rows(rows.parts[0].size());
        for (std::size_t row = 0; row < causes.size(); ++row) {
            if (rows.tag(row) == PackedRows::from_right || rows.parts[0][row].empty()) causes[row] += causes.size();
        }
        return causes;
    }

    std::string name_;
    detail::JoinType type_;
    AddedField added_;
    Shape joined_;
    std::optional<detail::JoinRange> range_;
    std::optional<detail::TimeToLive> ttl_;
    Side own_;
    Side other_;
};

}  // namespace

std::unique_ptr<Step> make_stream_join(const StepSite& site) { return std::make_unique<StreamJoin>(site); }

}  // namespace keyline::job
