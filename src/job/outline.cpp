#include "job/outline.hpp"

#include "job/job.hpp"
#include "job/verb.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <map>

namespace keyline::job {
namespace {

using Role = Box::Role;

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

Box endpoint_box(Role role, const YamlNode& entries, const Addresses::ByName& replaced) {
    Box box{role, entries.name};
    if (const auto found = replaced.find(entries.name); found != replaced.end()) {
        box.lines = found->second;
    } else if (const YamlNode* const address = entries.find(role == Role::source ? "read" : "write")) {
        for (const YamlNode* one : address->one_or_many()) box.lines.push_back(on_one_line(*one));
    } else if (const YamlNode* const reply = entries.find("reply")) {
        box.lines.push_back(entry_line(*reply));
    }
    return box;
}

class Outliner {
public:
    void add_source(Box box) {
        ends_[box.name] = boxes_.size();
        boxes_.push_back(std::move(box));
    }

    void add_reader(Box box, const YamlNode& from) {
        for (const YamlNode* name : from.one_or_many()) reads_.emplace_back(boxes_.size(), name->text);
        boxes_.push_back(std::move(box));
    }

    void add_stream(const YamlNode& stream) {
        const YamlNode* const steps = stream.find("steps");
        if (steps == nullptr || steps->children.empty()) {
            add_reader({Role::step, stream.name, stream.name, {stream.name}}, *stream.find("from"));
        } else {
            for (const YamlNode& step : steps->children) add_step(step, stream, &step == steps->children.data());
        }
        ends_[stream.name] = boxes_.size() - 1;
    }

    std::vector<Box> finish() {
        for (const auto& [reader, name] : reads_) boxes_[reader].inputs.push_back(ends_.at(name));
        return std::move(boxes_);
    }

private:
    void add_step(const YamlNode& step, const YamlNode& stream, bool is_first) {
        Box box{Role::step, step_name(step, stream), stream.name, step_lines(step)};
        if (is_first) {
            add_reader(std::move(box), *stream.find("from"));
        } else {
            box.inputs.push_back(boxes_.size() - 1);
            boxes_.push_back(std::move(box));
        }
        const Verb& verb = check_step(step);
        if (verb.has_other) reads_.emplace_back(boxes_.size() - 1, step.find(verb.argument.name)->text);
    }

    std::vector<Box> boxes_;
    std::map<std::string, std::size_t> ends_;  // Of each source and stream.
    std::vector<std::pair<std::size_t, std::string>> reads_;
};

}  // namespace

std::vector<Box> outline(const YamlNode& root, const Addresses& addresses) {
    Outliner outliner;
    for (const YamlNode& source : root.find("sources")->children) {
        outliner.add_source(endpoint_box(Role::source, source, addresses.sources));
    }
    if (const YamlNode* const streams = root.find("streams")) {
        for (const YamlNode& stream : streams->children) outliner.add_stream(stream);
    }
    for (const YamlNode& sink : root.find("sinks")->children) {
        outliner.add_reader(endpoint_box(Role::sink, sink, addresses.sinks), *sink.find("from"));
    }
    return outliner.finish();
}

}  // namespace keyline::job
