#include "job/aggregates.hpp"

#include "job/description.hpp"
#include "row/column.hpp"
#include "row/json_writer.hpp"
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

expr::Aggregation check(const StepSite& site, const expr::Scope& records, const expr::Scope& results) {
    site.need_stream();
    site.need_key();
    for (const YamlNode& entry : site.argument.children) {
        if (entry.name.starts_with('$')) entry.refuse_name("a field's name cannot start with `$`");
        expression_text(entry);
    }
    try {
        return {texts_of(site.argument, &YamlNode::text), records, results};
    } catch (const expr::Mistake& mistake) {
        refuse_expression(site.argument.children[mistake.entry], mistake, site.input);
    }
}

class WindowAggregator final : public detail::Aggregator {
public:
    WindowAggregator(const Aggregates& aggregates, const AggregateState& state, row::Type key, Outlet outlet)
        : aggregates_(aggregates), state_(state), key_(std::move(key)), outlet_(std::move(outlet)) {}

    void bind(detail::Pages& pages) override { pages_ = &pages; }

    void add(const Records& in, Rows rows, void* const* states, Failures& /*failures*/) override {
        aggregates_.aggregation().add(*row::RowColumn::in(in.values).vectors[value_slot], rows, states, pages_);
    }

    void merge(std::span<void* const> into, const void* const* from) override {
        aggregates_.aggregation().merge(into, from);
    }

    void results(const detail::Groups& groups, Produced& out) override {
        const Batch batch = state_.results(row::read_keys(key_, groups.keys), groups.states, groups.starts, groups.ends,
                                           pages_, out.failures);
        aggregates_.explain(out.failures, *batch.key);
        outlet_.emit(batch, out, batch.key);
    }

private:
    const Aggregates& aggregates_;
    const AggregateState& state_;
    row::Type key_;
    Outlet outlet_;
    detail::Pages* pages_ = nullptr;
};

}  // namespace

Aggregates::Aggregates(const StepSite& site, std::set<std::string> result_variables)
    : name_(site.name),
      entries_(site.argument),
      input_(site.input),
      record_scope_(input_.scope()),
      result_scope_(
          Shape{.value = row::Type::record({}), .key = input_.key, .variables = std::move(result_variables)}.scope()),
      aggregation_(check(site, record_scope_, result_scope_)) {}

std::set<std::string> Aggregates::counts() const {
    std::set<std::string> fields;
    for (const YamlNode& entry : entries_.children) {
        if (row::equal_ignoring_case(row::trimmed(entry.text), "count(*)")) fields.insert(entry.name);
    }
    return fields;
}

detail::NodeId Aggregates::add_arguments(const Wiring& wiring, const std::set<std::string>& variables) const {
    const Outlet outlet({.value = aggregation_.argument_type()}, Needs::whole_value().add(expr::Uses{variables}));
    const auto apply = [this, outlet](Batch& batch, Produced& out) {
        const expr::Inputs inputs = batch.inputs(record_scope_, aggregation_.record_uses());
        batch.slots[value_slot] = aggregation_.arguments(inputs, out.failures);
        conceal(out.failures, *entries_.document);
        outlet.emit(batch, out);
    };
    const detail::NodeId node = add_stateless(wiring.graph, wiring.input().node, name_ + ".arguments", false, apply);
    return with_keys(wiring.graph, node, input_, name_);
}

std::shared_ptr<const AggregateState> Aggregates::state(bool is_running) const {
    return std::make_shared<AggregateState>(aggregation_, result_scope_, is_running);
}

detail::StateSpec Aggregates::spec_of(const std::shared_ptr<const AggregateState>& state) const {
    std::string kind = state->is_running() ? "running results" : "results";
    for (const std::string& variable : state->remembered()) kind += " with $" + variable;
    // A value from the environment may stand in the calls in any form, since constants are folded.
    const bool hides_calls =
        std::ranges::any_of(entries_.children, [](const YamlNode& entry) { return !entry.substitutions.empty(); });
    const std::string& calls = aggregation_.definition();
    const Description description{
        .kind = state->is_running() ? Description::Kind::running_aggregate : Description::Kind::aggregate,
        .key = input_.key_type(),
        .entries = texts_of(entries_, &YamlNode::written),
        .fingerprint = fingerprint_of(texts_of(entries_, &YamlNode::text)),
        .record_scope = record_scope_,
        .result_scope = result_scope_};
    return {.type = state,
            .definition = fmt::format("{} of {} by {}", kind, hides_calls ? "calls " + fingerprint_of(calls) : calls,
                                      description.key.to_string()),
            .description = description.encode()};
}

detail::NodeId Aggregates::add_window(const Wiring& wiring, const detail::Windows& windows, const Shape& output) const {
    const bool merges = aggregation_.merges_exactly();
    if (aggregation_.depends_on_order()) warn_if_interleaved(wiring);
    const auto group = state(false);
    const auto make = [this, group, outlet = Outlet(output, wiring.later)] {
        return std::make_unique<WindowAggregator>(*this, *group, input_.key_type(), outlet);
    };
    return detail::add_window(
        wiring.graph, add_arguments(wiring, {}),
        {.name = name_, .windows = windows, .make = make, .state = spec_of(group), .merges = merges});
}

void Aggregates::explain(Failures& failures, const row::Vector& keys) const {
    conceal(failures, *entries_.document);
    if (failures.empty() || keys.type().kind() == Kind::null) return;
    const row::JsonWriter writer(keys);
    for (Failure& failure : failures) {
        Array<char> key;
        writer.write(failure.row, key);
        failure.reason = fmt::format("for the key {}, {}", stored::view(key), failure.reason);
    }
}

}  // namespace keyline::job
