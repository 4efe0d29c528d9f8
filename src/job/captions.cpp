#include "job/captions.hpp"

#include "job/job.hpp"
#include "job/verb.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

namespace keyline::job {
namespace {

std::string on_one_line(const YamlNode& value) {
    const bool is_map = value.form == YamlNode::Form::map;
    std::string text = value.written;
    absl::RemoveExtraAsciiWhitespace(&text);
    if (!is_map && value.form != YamlNode::Form::list) return text;
    for (const YamlNode& child : value.children) {
        text += fmt::format("{}{}{}", text.empty() ? "" : ", ", is_map ? child.name + ": " : "", on_one_line(child));
    }
    return is_map ? '{' + text + '}' : '[' + text + ']';
}

std::string entry_line(const YamlNode& entry) {
    const std::string value = on_one_line(entry);
    return value.empty() ? entry.name : fmt::format("{}: {}", entry.name, value);
}

std::vector<std::string> step_lines(const YamlNode& step) {
    const std::string verb(check_step(step).argument.name);
    const YamlNode* const argument = step.find(verb);
    std::vector<std::string> lines{verb};
    if (argument != nullptr && argument->form == YamlNode::Form::map) {
        for (const YamlNode& field : argument->children) lines.push_back(entry_line(field));
    } else if (argument != nullptr) {
        lines.front() = entry_line(*argument);
    }
    for (const YamlNode& option : step.children) {
        if (&option != argument) lines.push_back(entry_line(option));
    }
    return lines;
}

Caption endpoint_caption(const YamlNode& entries, std::string_view verb, const Addresses::ByName& replaced) {
    std::vector<std::string> lines{entries.name};
    if (const auto found = replaced.find(entries.name); found != replaced.end()) {
        lines.insert(lines.end(), found->second.begin(), found->second.end());
    } else if (const YamlNode* const address = entries.find(verb)) {
        for (const YamlNode* one : address->one_or_many()) lines.push_back(on_one_line(*one));
    } else if (const YamlNode* const reply = entries.find("reply")) {
        lines.push_back(entry_line(*reply));
    }
    return {{}, std::move(lines)};
}

}  // namespace

Captions captions_of(const YamlNode& root, const Addresses& addresses) {
    Captions captions;
    for (const YamlNode& source : root.find("sources")->children)
        captions[source.name] = endpoint_caption(source, "read", addresses.sources);
    for (const YamlNode& sink : root.find("sinks")->children)
        captions[sink.name] = endpoint_caption(sink, "write", addresses.sinks);
    const YamlNode* const streams = root.find("streams");
    if (streams == nullptr) return captions;
    for (const YamlNode& stream : streams->children) {
        const YamlNode* const steps = stream.find("steps");
        if (steps == nullptr) continue;
        captions.try_emplace(stream.name + ".order", Caption{stream.name, {"in order of time"}});
        for (const YamlNode& step : steps->children)
            captions[step_name(step, stream)] = {stream.name, step_lines(step)};
    }
    return captions;
}

}  // namespace keyline::job
