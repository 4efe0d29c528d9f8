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

constexpr std::string_view replacement = "\uFFFD";

/// Calls `visit(bytes, code point)` for each character, and for each stray byte with the replacement character.
template <class Visit>
void for_each_character(std::string_view text, Visit visit) {
    while (!text.empty()) {
        utf8proc_int32_t point = 0;
        const utf8proc_ssize_t size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                       static_cast<utf8proc_ssize_t>(text.size()), &point);
        size > 0 ? visit(text.substr(0, size), point) : visit(replacement, 0xFFFD);
        text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
    }
}

Printable printable(std::string_view text) {
    Printable out;
    for_each_character(text, [&](std::string_view bytes, utf8proc_int32_t point) {
        const bool is_control = utf8proc_category(point) == UTF8PROC_CATEGORY_CC;
        out.text += !is_control ? bytes : point == '\t' || point == '\n' ? " " : replacement;
        out.columns += is_control ? 1 : utf8proc_charwidth(point);
    });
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

std::string as_utf8(std::string_view text) {
    if (std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; })) return std::string(text);
    std::string out;
    for_each_character(text, [&](std::string_view bytes, utf8proc_int32_t) { out += bytes; });
    return out;
}

std::string render(const Diagnostic& diagnostic) {
    std::string out = diagnostic.place.empty() ? "" : printable(diagnostic.place).text + ": ";
    out += printable(diagnostic.message).text;
    if (!diagnostic.text.empty()) out += excerpt(diagnostic);
    if (!diagnostic.help.empty()) out += "\n  help: " + diagnostic.help;
    return out;
}

}  // namespace keyline
