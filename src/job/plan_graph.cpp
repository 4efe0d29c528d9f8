#include "dataflow/graph.hpp"
#include "job/flow/description.hpp"
#include "job/plan.hpp"

#include <fmt/core.h>

// From a checked plan to the core's graph.
namespace keyline::job {

/// A step that keeps something of a table's rows has to have had them all. If it takes them out again, the steps
/// between must also still make of an old row what they made of it when it was new.
void Plan::follow_table(const Stage& stage, const Wiring& wiring, std::size_t first_node, Flow& output) const {
    if (stage.inputs.size() != 1 || !shape_of(stage.inputs.front()).table) return;
    const auto added = std::span(wiring.graph.nodes).subspan(first_node);
    const auto keeper = std::ranges::find(added, dataflow::Role::step, &dataflow::Node::role);
    if (keeper == added.end()) {
        output.derivation = wiring.input().derivation + stage.text;
        return;
    }
    keeper->follows_tables = true;
    if (stage.step->needs(wiring.later).takes_rows_out)
        keeper->definition += ", after steps " + fingerprint_of(wiring.input().derivation);
}

std::vector<std::size_t> Plan::list_step(const Stage& stage, const std::vector<std::vector<std::size_t>>& steps_of,
                                         std::size_t first_node, detail::NodeId output, detail::Graph& graph) {
    dataflow::StepOutline step{.name = stage.name, .kind = stage.kind, .output = output};
    for (const std::size_t input : stage.inputs) std::ranges::copy(steps_of[input], std::back_inserter(step.inputs));
    const bool is_needless_order = stage.kind == "order" && first_node == graph.nodes.size();
    if (stage.name.empty() || is_needless_order) return step.inputs;
    for (auto node = static_cast<detail::NodeId>(first_node); node < graph.nodes.size(); ++node)
        step.nodes.push_back(node);
    graph.steps.push_back(std::move(step));
    return {graph.steps.size() - 1};
}

void Plan::require_functions() const {
    if (first_call_ == nullptr || has_compiled_functions()) return;
    first_call_->refuse(fmt::format("this program has no code for the C++ function `{}`", first_call_->text),
                        runner_help(root_));
}

void Plan::build(detail::Graph& graph, std::vector<std::string>& warnings) const {
    if (first_call_ != nullptr && !has_compiled_functions()) {
        warnings.push_back(fmt::format("{}: the job calls C++ functions, so it needs a runner of its own\n  help: {}",
                                       first_call_->place(), runner_help(root_)));
    }
    // What is read of each stage's output; nothing if it leads to no sink.
    std::vector<std::optional<Needs>> later(stages_.size());
    for (std::size_t stage = stages_.size(); stage-- > 0;) {
        if (stages_[stage].is_sink) later[stage].emplace();
        if (!later[stage]) continue;
        const Step* const step = stages_[stage].step.get();
        const std::vector<std::size_t>& inputs = stages_[stage].inputs;
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            Needs needs = i == 0 ? step->needs(*later[stage]) : step->other_needs(*later[stage]);
            needs.expires = stages_[stage].expires || later[stage]->expires;
            later[inputs[i]] = later[inputs[i]].value_or(Needs()).add(needs);
        }
    }
    for (const Named& named : named_) {
        if (later[named.stage]) continue;
        warnings.push_back(
            fmt::format("{}: `{}` leads to no sink, so it is not run", named.entry->place(), named.entry->name));
    }
    std::vector<Flow> flows(stages_.size());
    std::vector<std::vector<std::size_t>> steps_of(stages_.size());
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
        if (!later[stage]) continue;
        Wiring wiring{.graph = graph, .later = *later[stage], .warnings = warnings};
        for (const std::size_t input : stages_[stage].inputs) wiring.inputs.push_back(flows[input]);
        const std::size_t first_node = graph.nodes.size();
        flows[stage] = stages_[stage].step->build(wiring);
        follow_table(stages_[stage], wiring, first_node, flows[stage]);
        steps_of[stage] = list_step(stages_[stage], steps_of, first_node, flows[stage].node, graph);
        if (wiring.inputs.size() == 1 && !flows[stage].sorted_by) flows[stage].sorted_by = wiring.input().sorted_by;
    }
}

}  // namespace keyline::job
