#include "cli/help/page.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

namespace keyline::cli {
namespace {

/// Typesetting would turn these characters into others, which a shell or a job file does not take.
std::string roff_literal(const std::string& text) {
    return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"},
                                              {"-", "\\-"},
                                              {"'", "\\(aq"},
                                              {"\"", "\\(dq"},
                                              {"^", "\\(ha"},
                                              {"~", "\\(ti"},
                                              {"\n", "\n\\&"}});
}

std::string roff_prose(const std::string& prose) {
    std::string text;
    bool is_code = false;
    for (const char c : roff_literal(prose)) {
        if (c == '`') is_code = !is_code;
        text += c != '`' ? std::string(1, c) : is_code ? "\\fB" : "\\fR";
    }
    return text + '\n';
}

std::string roff_section(const Section& section) {
    std::string text = section.title.empty() ? "" : ".PP\n" + roff_prose(section.title + ':');
    if (!section.paragraph.empty()) text += (section.title.empty() ? ".PP\n" : "") + roff_prose(section.paragraph);
    for (const auto& [name, meaning] : section.terms) {
        text += fmt::format(".TP\n\\fB{}\\fR\n{}", roff_literal(name), roff_prose(meaning));
    }
    if (!section.verbatim.empty()) text += fmt::format(".IP\n.EX\n{}\n.EE\n", roff_literal(section.verbatim));
    return text;
}

std::string roff_page(const Page& page) {
    std::string text = fmt::format(".SS {}\n{}", roff_literal(page.names.front()), roff_prose(page.summary));
    for (const Section& section : page.sections) text += roff_section(section);
    return text;
}

}  // namespace

std::string man_page() {
    const Page overview = overview_page();
    std::string text = ".\\\" -*- coding: utf-8 -*-\n.TH KEYLINE 1 \"\" keyline\n.nh\n.ad l\n";
    text += fmt::format(".SH NAME\nkeyline \\- {}\n", overview.summary);
    for (Section section : overview.sections) {
        text += fmt::format(".SH {}\n", section.title == "Usage" ? "SYNOPSIS" : absl::AsciiStrToUpper(section.title));
        section.title.clear();
        text += roff_section(section);
    }
    for (const Chapter& chapter : chapters()) {
        text += fmt::format(".SH REFERENCE: {}\n", absl::AsciiStrToUpper(chapter.index.names.front()));
        text += roff_prose(chapter.index.summary);
        for (const Page& page : chapter.pages) text += roff_page(page);
    }
    return text;
}

}  // namespace keyline::cli
