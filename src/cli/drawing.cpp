#include "cli/drawing.hpp"

#include "dataflow/graph.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace keyline::cli {
namespace {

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

std::string label_of(const job::Caption& caption, const Notation& notation) {
    std::string label;
    for (const std::string& line : caption.lines) {
        label.append(label.empty() ? "" : notation.line_break).append(notation.escape(shortened(line)));
    }
    return label;
}

std::string draw(const job::Job& job, const Notation& notation) {
    const std::vector<dataflow::StepOutline> steps = job.graph()->steps;
    const job::Captions captions = job.captions();
    std::map<std::string, std::string> boxes_by_stream;
    std::string edges;
    for (std::size_t at = 0; at < steps.size(); ++at) {
        const job::Caption& caption = captions.at(steps[at].name);
        boxes_by_stream[caption.stream] += fmt::format(
            fmt::runtime(caption.stream.empty() ? notation.endpoint : notation.step), at, label_of(caption, notation));
        for (const std::size_t input : steps[at].inputs) edges += fmt::format(fmt::runtime(notation.edge), input, at);
    }
    std::string text(notation.start);
    for (std::size_t group = 0; const auto& [stream, boxes] : boxes_by_stream) {
        if (!stream.empty()) text += fmt::format(fmt::runtime(notation.open_group), ++group, notation.escape(stream));
        text.append(boxes).append(stream.empty() ? "" : notation.close_group);
    }
    return text.append(edges).append(notation.end);
}

}  // namespace

std::string draw_dot(const job::Job& job) {
    return draw(job, {.start = "digraph job {\n  node [shape=box];\n",
                      .open_group = "  subgraph cluster_{} {{\n    label=\"{}\";\n",
                      .close_group = "  }\n",
                      .endpoint = "  n{} [label=\"{}\", style=rounded];\n",
                      .step = "    n{} [label=\"{}\"];\n",
                      .edge = "  n{} -> n{};\n",
                      .end = "}\n",
                      .line_break = "\\n",
                      .escape = escape_for_dot});
}

std::string draw_mermaid(const job::Job& job) {
    return draw(job, {.start = "flowchart TD\n",
                      .open_group = "  subgraph s{} [\"{}\"]\n",
                      .close_group = "  end\n",
                      .endpoint = "  n{}([\"{}\"])\n",
                      .step = "    n{}[\"{}\"]\n",
                      .edge = "  n{} --> n{}\n",
                      .line_break = "<br>",
                      .escape = escape_for_mermaid});
}

}  // namespace keyline::cli
