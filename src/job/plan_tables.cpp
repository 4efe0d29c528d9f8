// The part of the plan that finds where each table's rows are kept.
#include "dataflow/graph.hpp"
#include "job/flow/description.hpp"
#include "job/plan.hpp"

#include <ranges>

namespace keyline::job {
namespace {

/// The state of one of the step's nodes, the last that passes the test.
std::optional<LiveTable> state_of(const detail::Graph& graph, const dataflow::StepOutline& step,
                                  const std::function<bool(const Description&)>& is_wanted) {
    for (const detail::NodeId id : step.nodes | std::views::reverse) {
        const std::string& described = graph.nodes[id].description;
        if (described.empty()) continue;
        const Description description = Description::decode(described);
        if (is_wanted(description)) return LiveTable{.key_type = description.key, .node = id, .description = described};
    }
    return std::nullopt;
}

bool has_rows(const Description& description) {
    return description.kind != Description::Kind::waiting && description.form != AggregateForm::until;
}

const dataflow::StepOutline* built_step(const detail::Graph& graph, const std::string& name) {
    const auto step = std::ranges::find(graph.steps, name, &dataflow::StepOutline::name);
    return step == graph.steps.end() ? nullptr : &*step;
}

}  // namespace

std::optional<LiveTable> Plan::rows_of(const detail::Graph& graph, std::size_t stage) const {
    const Step& step = *stages_[stage].step;
    const dataflow::StepOutline* const built = built_step(graph, stages_[stage].name);
    if (built == nullptr || !step.shape().table || step.shape().table->is_regrouped) return std::nullopt;
    const auto* const mapping = dynamic_cast<const RowMapping*>(&step);
    std::optional<LiveTable> table =
        mapping != nullptr ? rows_of(graph, stages_[stage].inputs.front()) : state_of(graph, *built, has_rows);
    if (!table) return std::nullopt;
    if (mapping != nullptr) {
        table->mappings.push_back(mapping);
    } else {
        table->assembly = dynamic_cast<const RowAssembly*>(&step);
    }
    table->row_type = step.shape().value;
    return table;
}

std::optional<LiveTable> Plan::rows_or_state_of(const detail::Graph& graph, std::size_t stage) const {
    if (std::optional<LiveTable> rows = rows_of(graph, stage)) return rows;
    const dataflow::StepOutline* const built = built_step(graph, stages_[stage].name);
    return built == nullptr ? std::nullopt : state_of(graph, *built, [](const Description&) { return true; });
}

/// A stream that ends in `updates` or the like is still known by the table that it has made.
std::optional<LiveTable> Plan::table_called(const detail::Graph& graph, const Named& named) const {
    if (shape_of(named.stage).table) return rows_of(graph, named.stage);
    for (std::size_t stage = named.stage; stages_[stage].stream == named.entry;) {
        const std::string& verb = stages_[stage].kind;
        if (shape_of(stage).table) return rows_of(graph, stage);
        if (verb == "aggregate" || verb == "state") return rows_or_state_of(graph, stage);
        stage = stages_[stage].inputs.front();
        if (stages_[stage].name.empty() && stages_[stage].inputs.size() == 1) stage = stages_[stage].inputs.front();
    }
    return std::nullopt;
}

LiveTables Plan::live_tables(const detail::Graph& graph) const {
    LiveTables live;
    const auto add = [&](const std::string& name, std::optional<LiveTable> table) {
        if (!table || std::ranges::count(live.tables, name, &LiveTable::name) != 0) return false;
        table->name = name;
        live.tables.push_back(std::move(*table));
        return true;
    };
    for (const Named& named : named_) {
        if (add(named.entry->name, table_called(graph, named))) continue;
        const Stage& last = stages_[named.stage];
        const bool is_idle = !last.name.empty() && built_step(graph, last.name) == nullptr;
        live.others.emplace_back(named.entry->name,
                                 is_idle ? "leads to no sink, so it is not run"
                                 : last.step->shape().table
                                     ? "keeps no rows by key, which `updates` and then `latest` would"
                                     : "is a stream, and has no table");
    }
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
        // What sorts a merge holds records by time, and not by key.
        if (stages_[stage].kind != "order" && dynamic_cast<const RowMapping*>(stages_[stage].step.get()) == nullptr)
            add(stages_[stage].name, rows_or_state_of(graph, stage));
    }
    return live;
}

}  // namespace keyline::job
