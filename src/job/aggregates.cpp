#include "job/aggregates.hpp"

#include "row/column.hpp"
#include "row/json_writer.hpp"
#include "row/number_text.hpp"

#include <fmt/core.h>

namespace keyline::job {
namespace {

using row::Kind;
using row::VectorPtr;

expr::Aggregation check(const StepSite& site, const expr::Scope& records, const expr::Scope& results) {
    site.need_stream();
    site.need_key();
    std::vector<expr::NamedText> entries;
    for (const YamlNode& entry : site.argument.children) {
        if (entry.name.starts_with('$')) entry.refuse_name("a field's name cannot start with `$`");
        entries.push_back({entry.name, expression_text(entry)});
    }
    try {
        return {entries, records, results};
    } catch (const expr::Mistake& mistake) {
        refuse_expression(site.argument.children[mistake.entry], mistake, site.input);
    }
}

class AggregateState final : public StateType {
public:
    AggregateState(const expr::Aggregation& aggregation, std::size_t header_bytes)
        : StateType(std::max<std::size_t>(header_bytes + aggregation.state_size(), 8), 8, !aggregation.owns_memory()),
          aggregation_(aggregation),
          header_bytes_(header_bytes) {}

    void init(void* place) const override { std::memset(place, 0, size); }
    void destroy(void* state) const override { aggregation_.destroy(static_cast<char*>(state) + header_bytes_); }
    std::size_t heap_bytes(const void* state) const override {
        return aggregation_.heap_bytes(static_cast<const char*>(state) + header_bytes_);
    }
    void encode(const void* state, Array<char>& out) const override {
        out.append({static_cast<const char*>(state), header_bytes_});
        aggregation_.encode(static_cast<const char*>(state) + header_bytes_, out);
    }
    void decode(std::string_view bytes, void* state) const override {
        std::ranges::copy(stored::read_bytes(bytes, header_bytes_), static_cast<char*>(state));
        aggregation_.decode(bytes, static_cast<char*>(state) + header_bytes_);
    }

private:
    expr::Aggregation aggregation_;
    std::size_t header_bytes_;
};

class WindowAggregator final : public detail::Aggregator {
public:
    WindowAggregator(const Aggregates& aggregates, row::Type key, Outlet outlet, bool has_bounds)
        : aggregates_(aggregates), key_(std::move(key)), outlet_(std::move(outlet)), has_bounds_(has_bounds) {}

    void add(const Records& in, Rows rows, void* const* states, Failures& /*failures*/) override {
        aggregates_.aggregation().add(*row::RowColumn::in(in.values).vectors[value_slot], rows, states);
    }

    void merge(std::span<void* const> into, const void* const* from) override {
        aggregates_.aggregation().merge(into, from);
    }

    void results(const detail::Groups& groups, Produced& out) override {
        const expr::Aggregation& aggregation = aggregates_.aggregation();
        Batch batch(groups.keys.size());
        batch.key = row::read_keys(key_, groups.keys);
        Array<Micros> last_instants;
        if (has_bounds_) {
            batch.slots[window_start_slot] = numbers(Kind::timestamp, groups.starts);
            batch.slots[window_end_slot] = numbers(Kind::timestamp, groups.ends);
            for (const Micros end : groups.ends) last_instants.push_back(end - 1);
            batch.times = last_instants;
        }
        const expr::Inputs inputs = batch.inputs(aggregates_.result_scope(), aggregation.result_uses());
        batch.slots[value_slot] = aggregation.results(groups.states, inputs, out.failures);
        aggregates_.explain(out.failures, *batch.key);
        outlet_.emit(batch, out, batch.key);
    }

private:
    const Aggregates& aggregates_;
    row::Type key_;
    Outlet outlet_;
    bool has_bounds_;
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

detail::StateSpec Aggregates::state(std::string_view kind, std::size_t header_bytes) const {
    return {
        .type = std::make_shared<AggregateState>(aggregation_, header_bytes),
        .definition = fmt::format("{} of {} by {}", kind, aggregation_.definition(), input_.key_type().to_string())};
}

detail::NodeId Aggregates::add_window(const Wiring& wiring, const detail::Windows& windows, const Shape& output) const {
    const bool merges = aggregation_.merges_exactly();
    if (!merges) warn_if_interleaved(wiring);
    const bool has_bounds = windows.size != 0;
    const auto make = [this, outlet = Outlet(output, wiring.later), has_bounds] {
        return std::make_unique<WindowAggregator>(*this, input_.key_type(), outlet, has_bounds);
    };
    return detail::add_window(
        wiring.graph, add_arguments(wiring, {}),
        {.name = name_, .windows = windows, .make = make, .state = state("results", 0), .merges = merges});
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
