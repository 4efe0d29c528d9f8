#include "job/flow/live_rows.hpp"
#include "job/flow/step.hpp"
#include "job/verb.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

class Drop final : public Step, public RowMapping {
public:
    explicit Drop(const StepSite& site) : name_(site.name) {
        site.need_record();
        shape_ = site.input;
        Needs kept;
        const std::vector<std::string> names = field_names(shape_.value);
        kept.uses.fields.insert(names.begin(), names.end());
        for (const YamlNode* field : site.argument.one_or_many()) {
            if (!shape_.value.find(field->text)) {
                field->refuse(fmt::format("there is no field `{}`", field->text),
                              suggest(field->text, names, "the fields are"));
            }
            kept.uses.fields.erase(field->text);
            if (shape_.table) shape_.table->ever_changing.erase(field->text);
        }
        if (kept.uses.fields.empty()) site.argument.refuse_name("this `drop` leaves no fields");
        shape_.value = kept.part_of(shape_.value);
    }

    Needs needs(const Needs& later) const override { return later.without_fields(shape_.value, {}); }

    Flow build(const Wiring& wiring) const override {
        const auto apply = [outlet = Outlet(shape_, wiring.later)](Batch& batch, Produced& out) {
            outlet.emit(batch, out);
        };
        return {add_stateless(wiring.graph, wiring.input().node, name_, false, apply), wiring.input().settled};
    }

    row::VectorPtr map_row(const Batch& batch, Failures& /*failures*/) const override {
        return project(batch.slots[value_slot], shape_.value);
    }

private:
    std::string name_;
};

}  // namespace

extern constexpr Verb drop_verb{
    .argument = {"drop", Holds::texts, "the fields to remove"},
    .make = make_step<Drop>,
    .fixed_table = Verb::as_either,
    .lesson =
        {
            .summary = "removes fields",
            .source = bids::source,
            .steps = "- drop: [price]",
            .given = R"({"lot":"vase","price":10})",
            .written = R"({"lot":"vase"})",
        },
};

}  // namespace keyline::job
