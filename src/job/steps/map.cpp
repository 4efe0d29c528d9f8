#include "job/steps/map.hpp"

#include "job/flow/live_rows.hpp"
#include "job/tables/regroup.hpp"
#include "job/verb.hpp"
#include "row/number_text.hpp"

namespace keyline::job {
namespace {

class Map final : public Step, public RowMapping {
public:
    Map(const StepSite& site, bool keeps_fields)
        : name_(site.name),
          rejects_(site.rejects),
          keeps_fields_(keeps_fields),
          input_(site.input.value),
          value_(read_value(site)) {
        shape_ = site.input;
        if (keeps_fields) site.need_record();
        shape_.value = keeps_fields ? with_fields(input_, value_.type().fields()) : value_.type();
        if (const YamlNode* const key = site.argument.find("$key")) {
            if (!keeps_fields && value_.entries().empty()) {
                key->refuse_name("this `map` leaves no fields", "to change only the key, use `key_by`");
            }
            key_ = Formula::of(*key, site.input);
            set_key_of(shape_, site, *key_);
        }
        for (const YamlNode& entry : site.argument.children) assigned_.insert(entry.name);
        if (shape_.table && !key_) shape_.table->ever_changing = still_changing(site.input.table->ever_changing);
    }

    Needs needs(const Needs& later) const override {
        Needs needs = keeps_fields_ ? later.without_fields(input_, assigned_) : later.without_value();
        // A row that fails on the way is a reject, even if a later one replaces it.
        needs.each_change |= rejects_ && value_.can_fail();
        if (key_) needs = needs_for_key(shape_, *key_, needs);
        return needs.add(value_.uses());
    }

    Flow build(const Wiring& wiring) const override {
        if (key_ && shape_.table) {
            const auto change_rows = [this, type = wiring.later.part_of(shape_.value)](Batch& batch,
                                                                                       Failures& failures) {
                replace(batch, value_slot, type, failures);
                replace_old_rows(batch, type);
            };
            return add_regrouping(wiring, name_, shape_, *key_, change_rows);
        }
        const auto apply = [this, outlet = Outlet(shape_, wiring.later)](Batch& batch, Produced& out) {
            const row::VectorPtr keys = key_ ? key_->evaluate(batch, out.failures) : nullptr;
            replace(batch, value_slot, outlet.type(), out.failures);
            if (outlet.carries(before_slot)) replace_old_rows(batch, outlet.type());
            keys ? outlet.emit(batch, out, keys) : outlet.emit_computed(batch, out);
        };
        return {add_stateless(wiring.graph, wiring.input().node, name_, key_.has_value(), apply),
                wiring.input().settled};
    }

    row::VectorPtr map_row(const Batch& batch, Failures& failures) const override {
        Batch mapped = batch;
        replace(mapped, value_slot, shape_.value, failures);
        return mapped.slots[value_slot];
    }

private:
    static Formula read_value(const StepSite& site) {
        if (site.argument.form != YamlNode::Form::map) return Formula::single(site.argument, site.input);
        std::vector<const YamlNode*> fields;
        for (const YamlNode& entry : site.argument.children) {
            if (entry.name == "$key") continue;
            if (entry.name.starts_with('$')) {
                entry.refuse_name(
                    "of the variables, only `$key` can be set",
                    entry.name == "$time"
                        ? "only a source's `time` sets it; for a time that steps find, pipe this job into a second one"
                        : "");
            }
            fields.push_back(&entry);
        }
        return Formula::record(fields, site.input);
    }

    /// The fields that are kept or copied from ones that change every time.
    std::set<std::string> still_changing(const std::set<std::string>& changing) const {
        std::set<std::string> still;
        for (const std::string& field : changing) {
            if (keeps_fields_ && !assigned_.contains(field)) still.insert(field);
        }
        for (const auto& [node, expression] : value_.entries()) {
            const std::string text(row::trimmed(node->text));
            const bool copies = changing.contains(text) && expression.uses().fields == std::set{text};
            if (copies && assigned_.contains(node->name)) still.insert(node->name);
        }
        return still;
    }

    void replace(Batch& batch, Slot row, const row::Type& carried, Failures& failures) const {
        const row::VectorPtr value = value_.evaluate_row(batch, row, failures);
        batch.slots[row] = keeps_fields_ ? combine(carried, *batch.slots[row], *value) : value;
    }

    /// An old row that fails was set aside when it was new, so later steps never had it.
    void replace_old_rows(Batch& batch, const row::Type& carried) const {
        Failures failures;
        replace(batch, before_slot, carried, failures);
        batch.slots[was_absent_slot] = absent_or_failed(batch.slots[was_absent_slot], batch.size, failures);
    }

    std::string name_;
    bool rejects_;
    bool keeps_fields_;
    row::Type input_;
    Formula value_;
    std::optional<Formula> key_;
    std::set<std::string> assigned_;
};

}  // namespace

std::unique_ptr<Step> make_map(const StepSite& site, bool keeps_fields) {
    return std::make_unique<Map>(site, keeps_fields);
}

extern constexpr Verb map_verb{
    .argument = {"map", Holds::expression_or_expressions, "the new value"},
    .make = [](const StepSite& site) { return make_map(site, false); },
    .fixed_table = Verb::as_either,
    .lesson =
        {
            .summary = "replaces the value",
            .details = "An entry `$key` replaces the key too. All entries see the incoming record.",
            .source = bids::source,
            .steps = "- map: {item: upper(lot), cents: price * 100}",
            .given = R"({"lot":"vase","price":10})",
            .written = R"({"item":"VASE","cents":1000})",
        },
};

}  // namespace keyline::job
