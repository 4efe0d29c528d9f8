#include "cli/commands.hpp"
#include "cli/help/lessons.hpp"
#include "cli/help/page.hpp"
#include "expr/function.hpp"
#include "format/formats.hpp"
#include "job/grammar.hpp"
#include "job/verb.hpp"
#include "row/type_text.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

namespace keyline::cli {
namespace {

using job::Holds;
using job::Option;

std::string as_sentence(std::string_view phrase) {
    std::string text(phrase);
    if (!text.empty()) text.front() = absl::ascii_toupper(text.front());
    return text.ends_with('.') ? text : text + '.';
}

std::string as_alternatives(std::string_view words) { return absl::StrReplaceAll(std::string(words), {{" ", "|"}}); }

Chapter chapter_of(std::string name, std::string summary, std::vector<Page> pages) {
    Section list;
    for (const Page& page : pages) list.terms.push_back({page.names.front(), page.summary});
    const Section more{.paragraph = "`keyline help NAME` tells more about each."};
    return {{"", {std::move(name)}, std::move(summary), {std::move(list), more}}, std::move(pages)};
}

/// How an entry is written.
std::string spelling_of(const Option& option) {
    const auto with = [&](std::string_view value) { return fmt::format("{}: {}", option.name, value); };
    if (option.holds == Holds::text && !option.choices.empty()) return with(as_alternatives(option.choices));
    switch (option.holds) {
        case Holds::nothing: return std::string(option.name);
        case Holds::texts: return with("TEXT or [TEXT]");
        case Holds::properties: return with("{NAME: TEXT}");
        case Holds::flag: return with("true|false");
        case Holds::character: return with("CHARACTER");
        case Holds::duration: return with("DURATION");
        case Holds::zone: return with("ZONE");
        case Holds::expression: return with("EXPR");
        case Holds::expressions: return with("{NAME: EXPR}");
        case Holds::expression_or_expressions: return with("EXPR or {NAME: EXPR}");
        case Holds::type: return with("TYPE");
        case Holds::types: return with("{NAME: TYPE}");
        case Holds::options: return with("{...}");
        case Holds::name_or_options: return with("TEXT or {...}");
        case Holds::named_options: return with("{NAME: {...}}");
        case Holds::listed_options: return with("[{...}]");
        case Holds::named_records: return with("{NAME: [RECORD]}");
        case Holds::steps: return with("[STEP]");
        default: return with("TEXT");
    }
}

Section::Term term_of(const Option& option) {
    return {spelling_of(option), as_sentence(option.summary) + (option.required ? " Required." : "")};
}

/// With a section for each entry that has entries of its own, other than a format, which has a page.
void add_entries(Page& page, std::string title, std::span<const Option> options) {
    if (options.empty()) return;
    Section& section = page.sections.emplace_back(Section{.title = std::move(title)});
    for (const Option& option : options) section.terms.push_back(term_of(option));
    for (const Option& option : options) {
        if (!option.name.ends_with("format")) add_entries(page, fmt::format("In `{}`", option.name), option.inner);
    }
}

void add_details(Page& page, const Lesson* lesson) {
    if (lesson != nullptr && !lesson->details.empty()) page.sections.push_back({"", std::string(lesson->details)});
}

void add_example(Page& page, const Lesson* lesson) {
    if (lesson == nullptr) return;
    page.sections.push_back({.title = "Example", .verbatim = job_of(*lesson)});
    if (lesson->given.empty()) return;
    page.sections.push_back({.title = "Given", .verbatim = std::string(lesson->given)});
    page.sections.push_back({.title = "It writes", .verbatim = std::string(lesson->written)});
}

Chapter command_chapter() {
    std::vector<Page> pages;
    for (const Command* command : commands()) pages.push_back(command_page(*command));
    return chapter_of("commands", "What keyline can be asked to do.", std::move(pages));
}

Chapter job_chapter() {
    std::vector<Page> pages;
    for (const Option& option : job::job_options()) {
        Page page{"entry of a job", {std::string(option.name)}, term_of(option).meaning};
        page.sections.push_back({.title = "Usage", .verbatim = spelling_of(option)});
        const Lesson* const lesson = find_lesson(entry_lessons(), option.name);
        add_details(page, lesson);
        add_entries(page, "Entries of each", option.inner);
        add_example(page, lesson);
        pages.push_back(std::move(page));
    }
    return chapter_of("job", "The entries at the top of a job file, which is YAML.", std::move(pages));
}

Chapter step_chapter() {
    std::vector<Page> pages;
    for (const job::Verb* verb : job::verbs()) {
        const Option& argument = verb->argument;
        Page page{"step", {std::string(argument.name)}, as_sentence(verb->lesson.summary)};
        page.sections.push_back(
            {.title = "Usage", .terms = {{"- " + spelling_of(argument), as_sentence(argument.summary)}}});
        add_details(page, &verb->lesson);
        add_entries(page, "Options beside it", verb->options);
        add_example(page, &verb->lesson);
        pages.push_back(std::move(page));
    }
    return chapter_of("steps", "What a stream can do to its records.", std::move(pages));
}

Page function_page(const expr::Function& function) {
    Page page{function.is_aggregate ? "aggregate" : "function", {}, std::string(function.summary)};
    page.names = absl::StrSplit(std::string(function.aliases), ' ', absl::SkipEmpty());
    std::vector<std::string> forms;
    forms.reserve(function.overloads.size());
    for (const expr::Overload& overload : function.overloads) forms.emplace_back(overload.signature);
    page.sections.push_back({.title = "Takes and gives", .verbatim = absl::StrJoin(forms, "\n")});
    if (!page.names.empty()) page.sections.push_back({"Also called", absl::StrJoin(page.names, ", ")});
    page.names.emplace(page.names.begin(), function.name);
    page.sections.push_back(
        {.title = function.is_aggregate ? "Example, true over x = 1, 2, 2 and null" : "Example, which is true",
         .verbatim = std::string(function.example)});
    return page;
}

std::vector<Page> function_pages(bool of_aggregates) {
    std::vector<Page> pages;
    for (const expr::Function& function : expr::all_functions()) {
        if (function.is_aggregate == of_aggregates) pages.push_back(function_page(function));
    }
    return pages;
}

Page lesson_page(std::string kind, const std::string& name, const Lesson* lesson, std::span<const Option> options) {
    Page page{std::move(kind), {name}, as_sentence(lesson != nullptr ? lesson->summary : name)};
    add_details(page, lesson);
    add_entries(page, fmt::format("Options, in `{{type: {}, ...}}`", name), options);
    add_example(page, lesson);
    return page;
}

Chapter format_chapter() {
    std::vector<Page> pages;
    for (const format::Format* const format : format::formats()) {
        std::vector<Option> options;
        for (const Option& option : job::options_of_formats()) {
            if (format->has_option(option.name)) options.push_back(option);
        }
        pages.push_back(lesson_page("format", std::string(format->name), &format->lesson, options));
    }
    return chapter_of("formats", "How records are spelled: the `format` of a source or a sink.", std::move(pages));
}

Chapter type_chapter() {
    std::vector<std::string> names = row::type_names();
    names.insert(names.end(), {"list", "record"});
    std::vector<Page> pages;
    pages.reserve(names.size());
    for (const std::string& name : names)
        pages.push_back(lesson_page("type", name, find_lesson(type_lessons(), name), {}));
    return chapter_of("types", "What the fields of a `schema` hold. Any may be null.", std::move(pages));
}

}  // namespace

Page command_page(const Command& command) {
    std::string usage = fmt::format("keyline {}", command.name);
    Section arguments{.title = "Arguments"};
    Section options{.title = "Options"};
    for (const Parameter& parameter : command.parameters) {
        std::string name(parameter.name);
        if (parameter.count == Parameter::repeated && parameter.is_positional()) name += "...";
        if (parameter.is_positional()) usage += parameter.count == Parameter::optional ? " [" + name + ']' : ' ' + name;
        if (!parameter.value.empty())
            name += ' ' + as_alternatives(parameter.choices.empty() ? parameter.value : parameter.choices);
        (parameter.is_positional() ? arguments : options).terms.push_back({name, as_sentence(parameter.summary)});
    }
    if (!options.terms.empty()) usage += " [OPTIONS]";
    std::vector<std::string> examples;
    for (const auto& [purpose, line] : command.examples) examples.push_back(fmt::format("# {}\n{}", purpose, line));

    Page page{"command", {std::string(command.name)}, as_sentence(command.summary)};
    page.sections = {{.title = "Usage", .verbatim = usage}, {.paragraph = std::string(command.details)}};
    if (!arguments.terms.empty()) page.sections.push_back(std::move(arguments));
    if (!options.terms.empty()) page.sections.push_back(std::move(options));
    page.sections.push_back({.title = "Examples", .verbatim = absl::StrJoin(examples, "\n")});
    return page;
}

std::vector<Chapter> chapters() {
    return {
        command_chapter(),
        job_chapter(),
        step_chapter(),
        chapter_of("functions", "The functions and operators of expressions, with SQL's rules.", function_pages(false)),
        chapter_of("aggregates", "What the entries of an `aggregate` step can compute.", function_pages(true)),
        format_chapter(),
        type_chapter(),
    };
}

Page overview_page() {
    Section listed{.title = "Commands"};
    Section topics{.title = "Topics"};
    for (const Chapter& chapter : chapters()) {
        if (listed.terms.empty()) {
            listed.terms = chapter.index.sections.front().terms;
        } else {
            topics.terms.push_back({"keyline help " + chapter.index.names.front(), chapter.index.summary});
        }
    }
    topics.terms.push_back({"keyline help NAME", "One command, entry, step, function, format or type."});
    const Section statuses{.title = "Exit status",
                           .terms = {{std::to_string(done), "It finished, or was stopped cleanly."},
                                     {std::to_string(failed), "The job failed while running, or a test failed."},
                                     {std::to_string(refused), "The job or the command line is wrong."}}};
    return {"",
            {"keyline"},
            "run jobs over keyed streams",
            {{.title = "Usage", .verbatim = "keyline COMMAND [ARGUMENTS] [OPTIONS]\nkeyline --version"},
             std::move(listed),
             std::move(topics),
             statuses}};
}

}  // namespace keyline::cli
