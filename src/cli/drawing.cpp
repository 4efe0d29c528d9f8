#include "cli/drawing.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>

namespace keyline::cli {
namespace {

using job::Box;

/// A box with a long expression would dwarf the rest.
constexpr std::size_t longest_box_line = 80;

/// Each is a format of `fmt`.
struct Notation {
    std::string_view start;
    std::string_view open_group;  // Of a number and a label.
    std::string_view close_group;
    std::string_view endpoint;  // The same.
    std::string_view step;
    std::string_view edge;  // Of two numbers.
    std::string_view end;
    std::string_view line_break;
    std::string (*escape)(std::string_view text);
};

std::string escape_for_dot(std::string_view text) {
    return absl::StrReplaceAll(std::string(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

/// Mermaid looks for HTML, Markdown, formulas and its own directives even between quotes.
std::string escape_for_mermaid(std::string_view text) {
    constexpr std::string_view special = "\"#%&*<>\\`$";
    std::string escaped;
    for (const char c : text) {
        escaped += special.find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("#{};", int{c});
    }
    return escaped;
}

std::string shortened(std::string line) {
    std::ranges::replace_if(line, [](char c) { return absl::ascii_iscntrl(c); }, ' ');
    if (line.size() <= longest_box_line) return line;
    std::size_t end = longest_box_line;
    while (end > 0 && (line[end] & 0xC0) == 0x80) --end;  // Within a character of UTF-8.
    return line.substr(0, end) + "...";
}

std::string label_of(const Box& box, const Notation& notation) {
    std::string label = box.role == Box::Role::step ? "" : notation.escape(box.name);
    for (const std::string& line : box.lines) {
        label.append(label.empty() ? "" : notation.line_break).append(notation.escape(shortened(line)));
    }
    return label;
}

std::string draw(const std::vector<Box>& boxes, const Notation& notation) {
    std::string text(notation.start);
    for (std::size_t at = 0; at < boxes.size(); ++at) {
        const Box& box = boxes[at];
        const bool is_step = box.role == Box::Role::step;
        // A job starts with a source and ends with a sink, so a step has boxes on both sides.
        if (is_step && boxes[at - 1].stream != box.stream) {
            text += fmt::format(fmt::runtime(notation.open_group), at, notation.escape(box.stream));
        }
        text += fmt::format(fmt::runtime(is_step ? notation.step : notation.endpoint), at, label_of(box, notation));
        if (is_step && boxes[at + 1].stream != box.stream) text += notation.close_group;
    }
    for (std::size_t at = 0; at < boxes.size(); ++at) {
        for (const std::size_t input : boxes[at].inputs) text += fmt::format(fmt::runtime(notation.edge), input, at);
    }
    return text.append(notation.end);
}

}  // namespace

std::string draw_dot(const std::vector<Box>& boxes) {
    return draw(boxes, {.start = "digraph job {\n  node [shape=box];\n",
                        .open_group = "  subgraph cluster_{} {{\n    label=\"{}\";\n",
                        .close_group = "  }\n",
                        .endpoint = "  n{} [label=\"{}\", style=rounded];\n",
                        .step = "    n{} [label=\"{}\"];\n",
                        .edge = "  n{} -> n{};\n",
                        .end = "}\n",
                        .line_break = "\\n",
                        .escape = escape_for_dot});
}

std::string draw_mermaid(const std::vector<Box>& boxes) {
    return draw(boxes, {.start = "flowchart TD\n",
                        .open_group = "  subgraph s{} [\"{}\"]\n",
                        .close_group = "  end\n",
                        .endpoint = "  n{}([\"{}\"])\n",
                        .step = "    n{}[\"{}\"]\n",
                        .edge = "  n{} --> n{}\n",
                        .line_break = "<br>",
                        .escape = escape_for_mermaid});
}

}  // namespace keyline::cli
