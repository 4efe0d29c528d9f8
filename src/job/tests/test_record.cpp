#include "job/tests/test_record.hpp"

#include "row/json_text.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

namespace keyline::job {
namespace {

std::string scalar_as_json(const YamlNode& scalar) {
    static const RE2 literal(R"(true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?)");
    return !scalar.quoted && RE2::FullMatch(scalar.text, literal) ? scalar.text : row::json_string(scalar.text);
}

}  // namespace

TestRecord::TestRecord(const YamlNode& item, const std::vector<std::string>& allowed) : item(&item), value(item) {
    std::erase_if(value.children, [&](const YamlNode& entry) { return std::ranges::count(allowed, entry.name) != 0; });
    const YamlNode* const whole = item.find("$value");
    for (const YamlNode& entry : value.children) {
        if (entry.name == "$value") continue;
        if (entry.name.starts_with('$')) {
            std::vector<std::string> names = allowed;
            names.emplace_back("$value");
            entry.refuse_name(fmt::format("these records have no `{}`", entry.name),
                              suggest(entry.name, names, "they have"));
        }
        if (whole != nullptr)
            entry.refuse_name("a record has either fields or `$value`", "move the field into `$value`");
    }
    if (whole != nullptr) value = *whole;
}

bool is_null(const YamlNode& node) {
    if (node.form != YamlNode::Form::scalar) return node.form == YamlNode::Form::empty;
    return !node.quoted && (node.text == "~" || absl::AsciiStrToLower(node.text) == "null");
}

std::string as_json(const YamlNode& node) {
    if (is_null(node)) return "null";
    if (node.form == YamlNode::Form::scalar) return scalar_as_json(node);
    const bool is_map = node.form == YamlNode::Form::map;
    std::string json;
    for (const YamlNode& child : node.children) {
        json.append(json.empty() ? "" : ",")
            .append(is_map ? row::json_string(child.name) + ':' : "")
            .append(as_json(child));
    }
    return is_map ? '{' + json + '}' : '[' + json + ']';
}

}  // namespace keyline::job
