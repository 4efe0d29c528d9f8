#include "job/join/joining.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

using row::Kind;
using row::VectorPtr;

void need_own_key(const StepSite& site, std::string_view remedy) {
    site.need_key();
    if (site.input.key_type().kind() != Kind::null) return;
    site.argument.refuse_name(fmt::format("`{}` matches by key, but these records have none", site.verb),
                              std::string(remedy));
}

const row::Type& other_key(const StepSite& site) {
    if (site.other->key_type().kind() != Kind::null) return *site.other->key;
    site.argument.refuse(fmt::format("`{}` has no key, so nothing would match", site.argument.text),
                         "give its source a `key`, or start its steps with a `key_by`; `key_by: 1` makes a table of "
                         "one row, which `on: 1` finds");
}

std::optional<Formula> read_on(const StepSite& site) {
    if (const YamlNode* const on = site.entries.find("on")) return Formula::of(*on, site.input);
    need_own_key(site, "add `on: EXPR`, the key to look up");
    return std::nullopt;
}

KeyConversion to_other_key(const StepSite& site, const row::Type& own) {
    const YamlNode* const on = site.entries.find("on");
    shared_key_type(own, other_key(site), on == nullptr ? site.argument : *on,
                    fmt::format("with `on`, give what `{}` is keyed by; `cast` converts a value", site.argument.text));
    return {own, other_key(site)};
}

}  // namespace

AddedField::AddedField(const StepSite& site)
    : own_(site.input.value), field_{site.added_field(), site.other->value}, type_(with_fields(own_, {&field_, 1})) {}

VectorPtr AddedField::combine(const row::Type& wanted, const row::Vector& own, ByteRows others) const {
    return combine(wanted, own,
                   wanted.find(field_.name) ? unpack(std::move(others), field_.type, field_.type) : nullptr);
}

VectorPtr AddedField::combine(const row::Type& wanted, const row::Vector& own, const VectorPtr& others) const {
    std::vector<VectorPtr> fields;
    fields.reserve(wanted.fields().size());
    for (const row::Field& field : wanted.fields()) {
        fields.push_back(field.name == field_.name ? others : own.children()[own.type().find(field.name).value()]);
    }
    return row::make_record(wanted, own.size(), std::move(fields));
}

ForeignKey::ForeignKey(const StepSite& site)
    : on_(read_on(site)), conversion_(to_other_key(site, on_ ? on_->type() : site.input.key_type())) {}

std::string ForeignKey::definition() const {
    if (!on_) return "$key";
    std::string text;
    for (const auto& [node, expression] : on_->entries()) {
        // A value from the environment must not be saved.
        text += node->substitutions.empty() ? expression.definition() : fingerprint_of(expression.definition());
        if (node != on_->entries().back().node) text += ", ";
    }
    return text;
}

VectorPtr ForeignKey::evaluate(const Batch& batch, Failures& failures) const {
    return conversion_(on_ ? on_->evaluate_row(batch, value_slot, failures) : batch.key);
}

row::Type join_key_type(const StepSite& site, detail::JoinType type) {
    need_own_key(site, "give their source a `key`, or add a `key_by`");
    const row::Type shared = shared_key_type(*site.input.key, other_key(site), site.argument,
                                             "key both sides alike; `cast` in a `key_by` converts a value");
    // Only an outer join gives keys that the own side's type may not hold.
    return type == detail::JoinType::outer ? shared : *site.input.key;
}

detail::JoinType join_type(const StepSite& site) {
    const YamlNode* const type = site.entries.find("type");
    if (type == nullptr || type->text == "inner") return detail::JoinType::inner;
    return type->text == "left" ? detail::JoinType::left : detail::JoinType::outer;
}

Shape joined_shape(const StepSite& site, row::Type value, row::Type key) {
    Shape shape = site.input;
    shape.value = std::move(value);
    shape.set_key(std::move(key));
    shape.share(*site.other);
    shape.is_merged = false;
    return shape;
}

Needs table_needs(const Needs& later) {
    return Needs{.uses = later.without_value().uses, .each_change = true}.add(Needs::whole_value());
}

detail::NodeId add_table_rows(detail::Graph& graph, detail::NodeId table, const std::string& name,
                              const KeyConversion& conversion, const Needs& later) {
    return add_stateless(graph, table, name + ".pack", conversion.changes(),
                         [conversion, later](Batch& batch, Produced& out) {
                             const VectorPtr keys = conversion(batch.key);
                             auto rows = packed_rows(pack(*batch.slots[value_slot], batch.slots[is_absent_slot]));
                             rows->tags = match_tags(*keys);
                             put_riders(batch, later, *rows);
                             emit_packed(std::move(rows), batch.size, out, conversion.changes() ? keys : nullptr);
                         });
}

}  // namespace keyline::job
