#include "cli/init/yaml_text.hpp"

#include "base/diagnostic.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <re2/re2.h>
#include <utf8proc.h>

namespace keyline::cli::init {
namespace {

bool is_all(std::string_view text, const RE2& pattern) { return RE2::FullMatch({text.data(), text.size()}, pattern); }

bool is_plain_scalar(std::string_view text) {
    static const RE2 plain(R"((?:[\pL_/]|\.\.?/)(?:[\pL\pN\pM_./() *-]*[\pL\pN\pM_.)*])?)");
    static const RE2 special("(?i)null|true|false|yes|no|on|off");
    return is_all(text, plain) && !is_all(text, special);
}

/// With `\u` and the like for each character that cannot be seen.
std::string with_escapes(std::string_view any_text) {
    const std::string whole = as_utf8(any_text);
    std::string out;
    for (std::string_view text = whole; !text.empty();) {
        utf8proc_int32_t point = 0;
        const auto size =
            utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point);
        const char category = *utf8proc_category_string(point);
        if (point == '\t' || point == '\n') {
            out += point == '\t' ? "\\t" : "\\n";
        } else if (point != ' ' && (category == 'C' || category == 'Z')) {
            out += point > 0xffff ? fmt::format("\\U{:08x}", point) : fmt::format("\\u{:04x}", point);
        } else {
            out += text.substr(0, size);
        }
        text.remove_prefix(size);
    }
    return out;
}

}  // namespace

std::string yaml_name(std::string_view text) {
    if (is_plain_scalar(text)) return std::string(text);
    const std::string whole(text);
    if (whole.find_first_of("\\\"") != whole.npos && with_escapes(whole) == whole) {
        return '\'' + absl::StrReplaceAll(whole, {{"'", "''"}}) + '\'';
    }
    return '"' + with_escapes(absl::StrReplaceAll(whole, {{"\\", "\\\\"}, {"\"", "\\\""}})) + '"';
}

std::string yaml_value(std::string_view text) {
    return yaml_name(absl::StrReplaceAll(std::string(text), {{"${", "$${"}}));
}

std::string yaml_comment(std::string_view text) { return "# " + with_escapes(text); }

std::string field_in_expression(std::string_view name) {
    static const RE2 word(R"([\pL_][\pL\pN\pM_]*)");
    static const RE2 special("(?i)null|true|false|yes|no|on|off|case|not|nan|inf|infinity");
    if (is_all(name, word) && !is_all(name, special)) return std::string(name);
    return '"' + absl::StrReplaceAll(std::string(name), {{"\"", "\"\""}}) + '"';
}

}  // namespace keyline::cli::init
