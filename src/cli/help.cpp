#include "base/nearest.hpp"
#include "cli/commands.hpp"
#include "cli/help/page.hpp"
#include "cli/report.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>

namespace keyline::cli {
namespace {

constexpr Parameter help_parameters[] = {
    {"TOPIC", "", "A command, entry, step, function, format or type", Parameter::optional, Parameter::topics},
    {"--man", "", "Print all of it as a man page"},
};

constexpr CommandExample help_examples[] = {
    {"List the steps", "keyline help steps"},
    {"Read about a step", "keyline help aggregate"},
    {"Read about a function", "keyline help date_trunc"},
    {"Save the man page", "keyline help --man > keyline.1"},
};

/// Pages that have only a line, for the options of the pages of the job file.
std::vector<Page> pages_of_options(const Page& page) {
    std::vector<Page> pages;
    for (const Section& section : page.sections) {
        for (const Section::Term& term : section.terms) {
            const std::size_t colon = term.name.find(':');
            if (colon == std::string::npos || section.title == "Usage") continue;
            pages.push_back({fmt::format("see `keyline help {}`", page.names.front()),
                             {term.name, term.name.substr(0, colon)},
                             term.meaning});
        }
    }
    return pages;
}

std::string help_on(const std::string& topic) {
    std::vector<std::string> known;
    std::vector<std::string> texts;
    std::string lines;
    const auto is_wanted = [&](const Page& page) {
        known.insert(known.end(), page.names.begin(), page.names.end());
        return std::ranges::count(page.names, absl::AsciiStrToLower(topic)) != 0;
    };
    for (const Chapter& chapter : chapters()) {
        if (is_wanted(chapter.index)) texts.push_back(as_text(chapter.index));
        for (const Page& page : chapter.pages) {
            if (is_wanted(page)) texts.push_back(as_text(page));
            for (const Page& option : pages_of_options(page)) lines += is_wanted(option) ? as_text(option) : "";
        }
    }
    if (!texts.empty()) return absl::StrJoin(texts, "\n");
    if (!lines.empty()) return lines;
    const auto nearest = nearest_name(topic, known);
    throw Error(fmt::format("there is no help on `{}`\n  help: {}", topic,
                            nearest ? fmt::format("did you mean `{}`?", *nearest) : "`keyline help` lists the topics"));
}

ExitStatus help(const Arguments& arguments) {
    if (!arguments.has("TOPIC")) return print_result(arguments.has("--man") ? man_page() : as_text(overview_page()));
    if (arguments.has("--man")) throw Error("--man takes no topic, since the man page has them all");
    return print_result(help_on(arguments.text("TOPIC")));
}

}  // namespace

constexpr Command help_command{
    .name = "help",
    .summary = "Explain a command, a step, a function, a format or a type, with an example",
    .details = "Where several things have the name, it shows them all. Put `--` before an operator such as `->`.",
    .parameters = help_parameters,
    .examples = help_examples,
    .act = help,
};

}  // namespace keyline::cli
