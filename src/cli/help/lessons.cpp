#include "cli/help/lessons.hpp"

#include <absl/strings/str_replace.h>

#include <algorithm>

namespace keyline::cli {
namespace {

/// With a line break before each line.
std::string nested(std::string_view lines, std::size_t indent) {
    if (lines.empty()) return "";
    return absl::StrReplaceAll('\n' + std::string(lines), {{"\n", '\n' + std::string(indent, ' ')}});
}

}  // namespace

std::string Lesson::job() const {
    std::string text = top.empty() ? "" : std::string(top) + '\n';
    text += "sources:\n  in:" + nested(source.starts_with("read:") ? "" : R"(read: "-")", 4) + nested(source, 4);
    if (!steps.empty()) {
        text += "\nstreams:" + nested(streams, 2) + "\n  main:\n    from: in\n    steps:" + nested(steps, 6);
    }
    const std::string from = steps.empty() ? "from: in" : "from: main";
    text += "\nsinks:\n  out:" + (sink.empty() ? " {" + from + R"(, write: "-"})" : nested(from, 4) + nested(sink, 4));
    return tests.empty() ? text : text + "\ntests:" + nested(tests, 2);
}

const Lesson* find_lesson(std::span<const Lesson> lessons, std::string_view name) {
    const auto found = std::ranges::find(lessons, name, &Lesson::name);
    return found == lessons.end() ? nullptr : &*found;
}

}  // namespace keyline::cli
