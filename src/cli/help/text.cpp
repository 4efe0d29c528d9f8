#include "cli/help/page.hpp"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

namespace keyline::cli {
namespace {

constexpr std::size_t help_width = 100;
/// A longer term has a line to itself.
constexpr std::size_t longest_term = 28;

/// `line` is what the first line already has, and its length is the indent of the others.
std::string wrapped(std::string line, const std::string& prose) {
    const std::size_t indent = line.size();
    std::string text;
    for (const std::string& word : std::vector<std::string>(absl::StrSplit(prose, ' '))) {
        if (line.size() > indent && line.size() + 1 + word.size() > help_width) {
            text += line + '\n';
            line.assign(indent, ' ');
        }
        line += (line.size() > indent ? " " : "") + word;
    }
    return text + line + '\n';
}

std::string terms_as_text(const std::vector<Section::Term>& terms) {
    std::size_t width = 0;
    for (const auto& term : terms) width = std::max(width, std::min(term.name.size(), longest_term));
    std::string text;
    for (const auto& [name, meaning] : terms) {
        if (name.size() > width) text += fmt::format("  {}\n", name);
        text += wrapped(fmt::format("  {:{}}  ", name.size() > width ? "" : name, width), meaning);
    }
    return text;
}

std::string indented(const std::string& lines) {
    std::string text;
    for (const std::string& line : std::vector<std::string>(absl::StrSplit(lines, '\n'))) {
        text += line.empty() ? "\n" : "  " + line + '\n';
    }
    return text;
}

}  // namespace

std::string as_text(const Page& page) {
    const std::string kind = page.kind.empty() ? "" : fmt::format(" ({})", page.kind);
    std::string text = wrapped("", fmt::format("{}{}: {}", page.names.front(), kind, page.summary));
    for (const Section& section : page.sections) {
        text += section.title.empty() ? "\n" : fmt::format("\n{}:\n", section.title);
        if (!section.paragraph.empty()) text += wrapped(section.title.empty() ? "" : "  ", section.paragraph);
        text += terms_as_text(section.terms);
        if (!section.verbatim.empty()) text += indented(section.verbatim);
    }
    return text;
}

}  // namespace keyline::cli
