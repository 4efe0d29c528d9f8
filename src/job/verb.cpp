#include "job/verb.hpp"

#include "job/steps/all_verbs.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::job {
namespace {

const Verb* verb_named(std::string_view name) {
    const auto found = std::ranges::find(all_verbs, name, [](const Verb* verb) { return verb->argument.name; });
    return found == std::end(all_verbs) ? nullptr : *found;
}

bool takes(const Verb& verb, std::string_view option) {
    return std::ranges::find(verb.options, option, &Option::name) != verb.options.end();
}

[[noreturn]] void refuse_unknown_verb(const YamlNode& step) {
    std::vector<std::string> names;
    for (const Verb* verb : all_verbs) names.emplace_back(verb->argument.name);
    if (step.form == YamlNode::Form::scalar) {
        step.refuse(fmt::format("there is no step `{}`", step.text), suggest(step.text, names, "the steps are"));
    }
    if (step.form != YamlNode::Form::map || step.children.empty()) {
        step.refuse("a step is a verb with its argument", suggest("", names, "the steps are"));
    }
    const std::string& name = step.children.front().name;
    for (const Verb* verb : all_verbs) {
        if (!takes(*verb, name)) continue;
        step.refuse(fmt::format("`{}` is not a step of its own", name),
                    fmt::format("remove the `- `, so that it stands beside its `{}`", verb->argument.name));
    }
    step.refuse(fmt::format("there is no step `{}`", name), suggest(name, names, "the steps are"));
}

/// A verb may also be another's option, as `set` is of `state`.
const Verb& find_verb(const YamlNode& step) {
    const Verb* found = step.form == YamlNode::Form::scalar ? verb_named(step.text) : nullptr;
    for (const YamlNode& entry : step.children) {
        const Verb* const verb = verb_named(entry.name);
        if (verb == nullptr || (found != nullptr && takes(*found, entry.name))) continue;
        if (found != nullptr && !takes(*verb, found->argument.name)) {
            entry.refuse_name(fmt::format("this step has two verbs, `{}` and `{}`", found->argument.name, entry.name),
                              "start each step with `- `");
        }
        found = verb;
    }
    if (found == nullptr) refuse_unknown_verb(step);
    return *found;
}

}  // namespace

std::vector<Option> Verb::entries() const {
    std::vector<Option> all{argument};
    all.front().required = true;
    all.insert(all.end(), options.begin(), options.end());
    return all;
}

std::span<const Verb* const> verbs() { return all_verbs; }

const Verb& check_step(const YamlNode& step) {
    const Verb& verb = find_verb(step);
    const Option& argument = verb.argument;
    if (step.form == YamlNode::Form::map) {
        check_entries(step, verb.entries(), fmt::format("the step `{}`", argument.name));
    } else if (argument.holds != Holds::nothing) {
        step.refuse(fmt::format("`{}` needs an argument", argument.name),
                    fmt::format("write `{}:` and {}", argument.name, argument.summary));
    }
    return verb;
}

std::string step_name(const YamlNode& step, const YamlNode& stream) {
    if (const YamlNode* const given = step.find("id")) return given->text;
    const Verb& verb = check_step(step);
    // Steps with an `id` are counted too, so that giving one an `id` renames no other.
    const auto earlier = std::count_if(stream.find("steps")->children.data(), &step,
                                       [&](const YamlNode& other) { return &check_step(other) == &verb; });
    return fmt::format("{}.{}{}", stream.name, verb.argument.name, earlier > 0 ? fmt::format(".{}", earlier + 1) : "");
}

}  // namespace keyline::job
