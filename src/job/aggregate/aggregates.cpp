#include "job/aggregate/aggregates.hpp"

#include "job/flow/description.hpp"
#include "row/column.hpp"
#include "row/json_text.hpp"
#include "row/number_text.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

using row::Kind;

std::vector<expr::NamedText> texts_of(const YamlNode& entries, std::string YamlNode::* text) {
    std::vector<expr::NamedText> texts;
    texts.reserve(entries.children.size());
    for (const YamlNode& entry : entries.children) texts.push_back({entry.name, entry.*text});
    return texts;
}

expr::Aggregation check(const StepSite& site, const expr::Scope& records, const expr::Scope& results,
                        bool records_leave) {
    site.need_key();
    for (const YamlNode& entry : site.argument.children) {
        if (entry.name.starts_with('$')) entry.refuse_name("a field's name cannot start with `$`");
        expression_text(entry);
    }
    try {
        const expr::Aggregation aggregation(texts_of(site.argument, &YamlNode::text), records, results);
        return records_leave ? aggregation.removable() : aggregation;
    } catch (const expr::Mistake& mistake) {
        refuse_expression(site.argument.children[mistake.entry], mistake, site.input);
    }
}

std::string_view name_of(AggregateForm form) {
    switch (form) {
        case AggregateForm::windowed: return "results";
        case AggregateForm::running:
        case AggregateForm::running_in_window: return "running results";
        case AggregateForm::until: return "awaited results";
        case AggregateForm::counted: return "counted results";
        case AggregateForm::removable: return "retractable results";
        case AggregateForm::with_members: break;
    }
    return "members and retractable results";
}

Description::Kind kind_of(AggregateForm form) {
    if (form == AggregateForm::windowed) return Description::Kind::aggregate;
    return form == AggregateForm::running ? Description::Kind::running_aggregate : Description::Kind::further_aggregate;
}

}  // namespace

Aggregates::Aggregates(const StepSite& site, std::set<std::string> result_variables, bool records_leave)
    : name_(site.name),
      entries_(site.argument),
      input_(site.input),
      has_ttl_(site.entries.find("ttl") != nullptr),
      rejects_(site.rejects),
      record_scope_(input_.scope()),
      result_scope_(
          Shape{.value = row::Type::record({}), .key = input_.key, .variables = std::move(result_variables)}.scope()),
      aggregation_(check(site, record_scope_, result_scope_, records_leave)) {}

std::set<std::string> Aggregates::counts() const {
    std::set<std::string> fields;
    for (const YamlNode& entry : entries_.children) {
        if (row::equal_ignoring_case(row::trimmed(entry.text), "count(*)")) fields.insert(entry.name);
    }
    return fields;
}

std::set<std::string> Aggregates::variables_for(const Needs& later) const {
    return Needs(later).add(aggregation_.result_uses()).without_value().uses.variables;
}

Needs Aggregates::running_needs(const Needs& later) const {
    return Needs{.uses = {variables_for(later)}, .ordered = true}.add(aggregation_.record_uses());
}

Needs Aggregates::closing_needs() const {
    return {.uses = aggregation_.record_uses(), .ordered = aggregation_.depends_on_order()};
}

bool Aggregates::settles(const Needs& later) const {
    const bool reads_record = std::ranges::any_of(aggregation_.result_uses().variables, find_record_variable);
    return !later.each_change && !has_ttl_ && !reads_record && !(rejects_ && aggregation_.can_fail());
}

row::VectorPtr Aggregates::arguments(const Batch& batch, Slot row, Failures& failures) const {
    expr::Inputs inputs = batch.inputs(record_scope_, aggregation_.record_uses());
    inputs.variables.front() = batch.slots[row];
    row::VectorPtr arguments = aggregation_.arguments(inputs, failures);
    conceal(failures, *entries_.document);
    return arguments;
}

detail::NodeId Aggregates::add_arguments(const Wiring& wiring, const std::set<std::string>& variables) const {
    const Outlet outlet({.value = aggregation_.argument_type()}, Needs::whole_value().add(expr::Uses{variables}));
    const auto apply = [this, outlet](Batch& batch, Produced& out) {
        batch.slots[value_slot] = arguments(batch, value_slot, out.failures);
        outlet.emit(batch, out);
    };
    const detail::NodeId node = add_stateless(wiring.graph, wiring.input().node, name_ + ".arguments", false, apply);
    return with_keys(wiring.graph, node, input_, name_);
}

std::shared_ptr<const AggregateState> Aggregates::state(AggregateForm form) const {
    return std::make_shared<AggregateState>(aggregation_, result_scope_, form);
}

std::string Aggregates::calls() const {
    // A value from the environment may stand in the calls in any form, since constants are folded.
    const bool hides_calls =
        std::ranges::any_of(entries_.children, [](const YamlNode& entry) { return !entry.substitutions.empty(); });
    return hides_calls ? "calls " + fingerprint_of(aggregation_.definition()) : aggregation_.definition();
}

detail::StateSpec Aggregates::spec_of(const std::shared_ptr<const AggregateState>& state) const {
    const AggregateForm form = state->form();
    std::string kind(name_of(form));
    for (const std::string& variable : state->remembered()) kind += " with $" + variable;
    const Description description{
        .kind = kind_of(form),
        .key = form == AggregateForm::running_in_window ? window_key_type(input_.key_type()) : input_.key_type(),
        .form = form,
        .entries = texts_of(entries_, &YamlNode::written),
        .fingerprint = fingerprint_of(texts_of(entries_, &YamlNode::text)),
        .record_scope = record_scope_,
        .result_scope = result_scope_};
    return {.type = state,
            .definition = fmt::format("{} of {} by {}", kind, calls(), description.key.to_string()),
            .description = description.encode()};
}

detail::KeyedSpec Aggregates::vacating(const std::shared_ptr<const AggregateState>& state,
                                       detail::Factory<detail::Logic> make,
                                       std::optional<detail::TimeToLive> ttl) const {
    return {.step = {.name = name_, .make = std::move(make)},
            .state = spec_of(state),
            .ttl = ttl,
            .read_keys = key_reader(input_.key_type()),
            .may_vacate = true};
}

detail::WindowSpec Aggregates::window_spec(const detail::Windows& windows, const Shape& output,
                                           const Needs& later) const {
    const auto group = state(AggregateForm::windowed);
    const auto make = [this, group, outlet = Outlet(output, later)] {
        return std::make_unique<WindowAggregator>(*this, *group, outlet);
    };
    return {.name = name_,
            .windows = windows,
            .make = make,
            .state = spec_of(group),
            .merges = aggregation_.merges_exactly()};
}

detail::NodeId Aggregates::add_window(const Wiring& wiring, const detail::Windows& windows, const Shape& output) const {
    if (aggregation_.depends_on_order()) warn_if_interleaved(wiring);
    return detail::add_window(wiring.graph, add_arguments(wiring, {}), window_spec(windows, output, wiring.later));
}

void Aggregates::explain(Failures& failures, const row::Vector& keys) const {
    conceal(failures, *entries_.document);
    if (failures.empty() || keys.type().kind() == Kind::null) return;
    for (Failure& failure : failures) {
        failure.reason = fmt::format("for the key {}, {}", row::json_of(keys, failure.row), failure.reason);
    }
}

void WindowAggregator::add(const Records& in, Rows rows, void* const* states, Failures& /*failures*/) {
    state_.aggregation().add(*row::RowColumn::in(in.values).vectors[value_slot], rows, states, pages_);
}

void WindowAggregator::merge(std::span<void* const> into, const void* const* from) {
    state_.aggregation().merge(into, from);
}

void WindowAggregator::results(const detail::Groups& groups, Produced& out) {
    const Batch batch = rows_of(groups, nullptr, out.failures);
    outlet_.emit(batch, out, batch.key);
}

Batch WindowAggregator::rows_of(const detail::Groups& groups, const row::VectorPtr& absent, Failures& failures) const {
    Batch batch = state_.results(row::read_keys(aggregates_.input().key_type(), groups.keys), groups.states,
                                 groups.starts, groups.ends, pages_, failures);
    batch.slots[is_absent_slot] = absent;
    if (absent) excuse(failures, *absent);
    aggregates_.explain(failures, *batch.key);
    return batch;
}

row::Type window_key_type(const row::Type& key) {
    return row::Type::record({{"key", key}, {"window_start", row::Type(Kind::timestamp)}});
}

row::VectorPtr window_keys(const row::Type& type, row::VectorPtr keys, row::VectorPtr starts) {
    const std::size_t size = starts->size();
    return row::make_record(type, size, {std::move(keys), std::move(starts)});
}

}  // namespace keyline::job
