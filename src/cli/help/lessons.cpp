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

std::string job_of(const Lesson& lesson) {
    const std::string_view input = lesson.source.starts_with("read:") ? "" : R"(read: "-")";
    std::string text = lesson.top.empty() ? "" : std::string(lesson.top) + '\n';
    text += "sources:\n  in:" + nested(input, 4) + nested(lesson.source, 4);
    if (!lesson.steps.empty()) {
        text +=
            "\nstreams:" + nested(lesson.streams, 2) + "\n  main:\n    from: in\n    steps:" + nested(lesson.steps, 6);
    }
    const std::string from = lesson.steps.empty() ? "from: in" : "from: main";
    text += "\nsinks:\n  out:";
    text += lesson.sink.empty() ? " {" + from + R"(, write: "-"})" : nested(from, 4) + nested(lesson.sink, 4);
    return lesson.tests.empty() ? text : text + "\ntests:" + nested(lesson.tests, 2);
}

const Lesson* find_lesson(std::span<const Lesson> lessons, std::string_view name) {
    const auto found = std::ranges::find(lessons, name, &Lesson::name);
    return found == lessons.end() ? nullptr : &*found;
}

}  // namespace keyline::cli
