#include "base/diagnostic.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <string_view>

namespace keyline {
namespace {

constexpr std::size_t bytes_before_culprit = 80;
constexpr std::size_t bytes_shown = 200;

struct Printable {
    std::string text;
    std::size_t columns = 0;
};

Printable printable(std::string_view text) {
    Printable out;
    while (!text.empty()) {
        utf8proc_int32_t point = 0;
        const utf8proc_ssize_t size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                       static_cast<utf8proc_ssize_t>(text.size()), &point);
        const std::string_view bytes = text.substr(0, std::max<utf8proc_ssize_t>(size, 1));
        text.remove_prefix(bytes.size());
        if (size > 0 && utf8proc_category(point) != UTF8PROC_CATEGORY_CC) {
            out.text += bytes;
            out.columns += utf8proc_charwidth(point);
        } else {
            out.text += point == '\t' ? " " : "\uFFFD";
            out.columns += 1;
        }
    }
    return out;
}

std::string excerpt(const Diagnostic& diagnostic) {
    const std::string_view text = diagnostic.text;
    const std::size_t culprit = std::min(diagnostic.culprit_begin, text.size());
    const std::size_t line_begin = text.substr(0, culprit).rfind('\n') + 1;
    const std::size_t line_end = std::min(text.find_first_of("\r\n", culprit), text.size());
    const std::size_t begin = std::max(line_begin, culprit - std::min(culprit, bytes_before_culprit));
    const std::size_t end = std::min(line_end, begin + bytes_shown);

    const auto lines_before = static_cast<std::uint64_t>(std::count(text.begin(), text.begin() + line_begin, '\n'));
    const std::string number = diagnostic.line == 0 ? "" : std::to_string(diagnostic.line + lines_before);
    const std::string_view cut = begin > line_begin ? "..." : "";
    std::string out = fmt::format("\n  {} | {}{}{}", number, cut, printable(text.substr(begin, end - begin)).text,
                                  end < line_end ? "..." : "");
    if (diagnostic.culprit_size == 0) return out;
    const std::size_t indent = cut.size() + printable(text.substr(begin, culprit - begin)).columns;
    const std::size_t width = printable(text.substr(culprit, std::min(diagnostic.culprit_size, end - culprit))).columns;
    return out + fmt::format("\n  {} | {}{}", std::string(number.size(), ' '), std::string(indent, ' '),
                             std::string(std::max<std::size_t>(width, 1), '^'));
}

}  // namespace

std::string render(const Diagnostic& diagnostic) {
    std::string out = diagnostic.place.empty() ? "" : printable(diagnostic.place).text + ": ";
    out += printable(diagnostic.message).text;
    if (!diagnostic.text.empty()) out += excerpt(diagnostic);
    if (!diagnostic.help.empty()) out += "\n  help: " + diagnostic.help;
    return out;
}

}  // namespace keyline
