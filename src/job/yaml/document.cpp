#include "job/yaml/document.hpp"

#include "base/diagnostic.hpp"
#include "base/nearest.hpp"
#include "job/yaml/environment.hpp"
#include "row/number_text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::job {
namespace {

/// What a part of a scalar's text was before its variables were replaced.
Extent as_written(const YamlNode& node, Extent part) {
    std::size_t begin = part.begin;
    std::size_t end = part.end();
    for (const Substitution& each : node.substitutions) {
        const auto after = [&](std::size_t offset) {
            return each.written.end() + offset - std::min(offset, each.replaced.end());
        };
        if (part.begin >= each.replaced.begin) {
            begin = part.begin < each.replaced.end() ? each.written.begin : after(part.begin);
        }
        if (part.end() > each.replaced.begin) end = after(part.end());
    }
    return {begin, end - std::min(begin, end)};
}

/// YAML drops quotes and escapes and folds lines, but keeps the other characters in order, so they can be followed.
Extent in_source(const YamlNode& node, Extent part) {
    constexpr std::string_view dropped = " \t\n'\"\\nt";
    const std::string& source = node.document->source;
    std::size_t at = node.at;
    std::size_t begin = std::string::npos;
    for (std::size_t i = 0; i < std::min(part.end(), node.written.size()); ++i) {
        const char wanted = node.written[i];
        if (row::is_space(wanted)) continue;
        while (at < source.size() && source[at] != wanted && dropped.find(source[at]) != std::string_view::npos) ++at;
        if (i >= part.begin) begin = std::min(begin, at);
        at = std::min(at + 1, source.size());
    }
    return begin < at ? Extent{begin, at - begin} : Extent{at, 1};
}

}  // namespace

const YamlNode* YamlNode::find(std::string_view entry) const {
    const auto found =
        std::find_if(children.begin(), children.end(), [&](const YamlNode& n) { return n.name == entry; });
    return found == children.end() ? nullptr : &*found;
}

std::vector<std::string> YamlNode::names() const {
    std::vector<std::string> names;
    names.reserve(children.size());
    for (const YamlNode& entry : children) names.push_back(entry.name);
    return names;
}

std::vector<const YamlNode*> YamlNode::one_or_many() const {
    if (form != Form::list) return {this};
    std::vector<const YamlNode*> items;
    items.reserve(children.size());
    for (const YamlNode& child : children) items.push_back(&child);
    return items;
}

void YamlNode::refuse(const std::string& message, const std::string& help) const {
    if (form == Form::scalar) refuse_part({0, text.size()}, message, help);
    if (!name.empty()) refuse_name(message, help);
    if (form == Form::map && !children.empty()) children.front().refuse_name(message, help);
    document->refuse({at, 1}, message, help);
}

void YamlNode::refuse_part(Extent part, const std::string& message, const std::string& help) const {
    // A message may quote the culprit alone, which may be only a piece of a variable's value.
    std::vector<Secret> pieces;
    for (const Substitution& each : substitutions) {
        if (each.variable.empty()) continue;
        pieces.push_back({each.variable, text.substr(each.replaced.begin, each.replaced.size)});
        const std::size_t begin = std::max(part.begin, each.replaced.begin);
        const std::size_t end = std::min(part.end(), each.replaced.end());
        if (begin < end) pieces.push_back({each.variable, text.substr(begin, end - begin)});
    }
    document->refuse(in_source(*this, as_written(*this, part)), conceal(message, pieces), conceal(help, pieces));
}

void YamlNode::refuse_name(const std::string& message, const std::string& help) const {
    if (name.empty()) refuse(message, help);
    document->refuse({name_at, name.size()}, message, help);
}

std::string YamlNode::place() const {
    return fmt::format("{}:{}", document->path, document->line_of(name.empty() ? at : name_at));
}

void Document::refuse(Extent culprit, const std::string& message, const std::string& help) const {
    throw Error(render({.place = fmt::format("{}:{}", path, line_of(culprit.begin)),
                        .message = conceal(message, secrets),
                        .line = 1,
                        .text = without_passwords(source),
                        .culprit_begin = culprit.begin,
                        .culprit_size = culprit.size,
                        .help = conceal(help, secrets)}));
}

std::size_t Document::line_of(std::size_t offset) const {
    return 1 + std::count(source.data(), source.data() + std::min(offset, source.size()), '\n');
}

std::string suggest(std::string_view typed, const std::vector<std::string>& names, std::string_view lead) {
    if (const auto nearest = nearest_name(typed, names)) return fmt::format("did you mean `{}`?", *nearest);
    std::string all;
    for (const std::string& name : names) all += fmt::format("{} `{}`", all.empty() ? lead : ",", name);
    return all;
}

}  // namespace keyline::job
