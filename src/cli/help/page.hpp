#pragma once

#include <string>
#include <vector>

namespace keyline::cli {

struct Command;

/// A heading with one of: a paragraph, a list of terms, or lines to show as they are.
struct Section {
    struct Term {
        std::string name;
        std::string meaning;
    };

    std::string title;
    std::string paragraph = {};
    std::vector<Term> terms = {};
    std::string verbatim = {};
};

/// What help says about one thing. Backquotes mark code in its prose.
struct Page {
    /// Such as "command" or "step". Several pages may have one name, if they differ in this.
    std::string kind;
    /// The first is its title.
    std::vector<std::string> names;
    std::string summary;
    std::vector<Section> sections = {};
};

/// The pages of one kind, with the page that lists them.
struct Chapter {
    Page index;
    std::vector<Page> pages;
};

/// Commands, the job file's entries, steps, functions, aggregates, formats and types.
std::vector<Chapter> chapters();
Page overview_page();
Page command_page(const Command& command);

/// For a terminal.
std::string as_text(const Page& page);
/// All that help knows, in the macros of `man`.
std::string man_page();

}  // namespace keyline::cli
