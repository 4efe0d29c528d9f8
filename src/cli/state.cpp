#include "cli/commands.hpp"
#include "cli/report.hpp"
#include "job/views/state_view.hpp"
#include "job/yaml/document.hpp"

#include <fmt/core.h>

#include <cstdio>

namespace keyline::cli {
namespace {

using dataflow::Part;
using dataflow::Role;

constexpr Parameter state_parameters[] = {
    {"DIR", "", "The job's state folder", Parameter::required, Parameter::folders},
    {"STEP", "", "The step whose state to print"},
    {"KEY", "", "Print only this key: bare text, a number, or JSON"},
};

constexpr CommandExample state_examples[] = {
    {"Run a job that keeps state", "keyline run meter-usage.yaml --state meters.state"},
    {"List its steps, and how far it has read", "keyline state meters.state"},
    {"Print the state of one step", "keyline state meters.state usage.state"},
};

void print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void list_parts(const dataflow::Snapshot& snapshot) {
    print(fmt::format("checkpoint {}{}\n", snapshot.epoch, snapshot.is_finished ? ", finished" : ""));
    for (const Part& part : snapshot.parts) {
        std::string about = part.role == Role::step ? part.definition : "";
        const std::string position = io::StoredState::position_of(part);
        if (!position.empty()) about += (about.empty() ? "" : "; ") + position;
        const std::string title = part.role == Role::rejects ? "rejects"
                                                             : fmt::format("{}{}{}", dataflow::name_of(part.role),
                                                                           part.name.empty() ? "" : " ", part.name);
        print(fmt::format("{}: {}\n", title, about.empty() ? "at the start" : about));
    }
}

const Part& find_step(const dataflow::Snapshot& snapshot, const Arguments& arguments) {
    const std::string step = arguments.text("STEP");
    std::vector<std::string> names;
    for (const Part& part : snapshot.parts) {
        if (part.role != Role::step) continue;
        if (part.name == step) return part;
        names.push_back(part.name);
    }
    throw Error(fmt::format("{}: there is no step `{}` with state\n  help: {}", arguments.text("DIR"), step,
                            names.empty() ? "the job has none" : job::suggest(step, names, "the steps are")));
}

void show_step(const io::StoredState& stored, const Arguments& arguments) {
    const Part& step = find_step(stored.snapshot(), arguments);
    const std::unique_ptr<detail::Pages> pages = stored.pages_of(step);
    const job::StateView view(step.description, *pages);
    if (!view.warning().empty()) report_warning(view.warning());
    Array<char> line;
    bool found = false;
    const auto show = [&](const io::StoredState::Entry& entry) {
        line.clear();
        view.write(entry, line);
        if (line.empty()) return;
        print({line.data(), line.size()});
        found = true;
    };
    if (!arguments.has("KEY")) return stored.for_each(step, std::nullopt, show);
    const std::string typed = arguments.text("KEY");
    const std::vector<std::string> keys = view.keys_for(typed);
    if (keys.empty()) {
        throw Error(fmt::format(
            "`{}` is not a key of this step, whose keys are {}\n  help: write it as the step's state shows it", typed,
            view.key_type()));
    }
    for (const std::string& key : keys) stored.for_each(step, key, show);
    if (!found) report_warning(fmt::format("`{}` has no state for the key `{}`", step.name, typed));
}

ExitStatus state(const Arguments& arguments) {
    const io::StoredState stored(arguments.text("DIR"));
    arguments.has("STEP") ? show_step(stored, arguments) : list_parts(stored.snapshot());
    return print_result("");
}

}  // namespace

constexpr Command state_command{
    .name = "state",
    .summary = "List the last checkpoint, or print a step's state as JSON Lines",
    .details = "It changes nothing in the folder, and needs no job file.",
    .parameters = state_parameters,
    .examples = state_examples,
    .act = state,
};

}  // namespace keyline::cli
