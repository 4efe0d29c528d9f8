#include "expr/functions/json_path.hpp"

#include "expr/values/value_text.hpp"
#include "row/json_cast.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace keyline::expr {
namespace {

/// Takes the first value, or a member's name, and the separator after it off `rest`.
Text take_value(Text& rest) {
    std::size_t at = 0;
    for (int depth = 0; at < rest.size(); ++at) {
        const char c = rest[at];
        if (c == '"') {
            for (++at; at < rest.size() && rest[at] != '"'; ++at) at += rest[at] == '\\' ? 1 : 0;
        } else if (c == '[' || c == '{') {
            ++depth;
        } else if (c == ']' || c == '}') {
            --depth;
        } else if (depth == 0 && (c == ',' || c == ':')) {
            break;
        }
    }
    const Text value = rest.substr(0, at);
    rest.remove_prefix(std::min(at + 1, rest.size()));
    return value;
}

/// What is between the brackets, if `json` starts with `opening`.
Text inside(Text json, char opening) { return json.starts_with(opening) ? json.substr(1, json.size() - 2) : Text(); }

Text member(Text json, Text name) {
    std::string scratch;
    for (Text rest = inside(json, '{'); !rest.empty();) {
        const Text key = take_value(rest);
        const Text value = take_value(rest);
        if (unquoted(key, scratch) == name) return value;
    }
    return {};
}

std::optional<Int> index_in(Text text) {
    Int index = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), index);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return index;
}

}  // namespace

JsonPath::JsonPath(Text path) {
    if (path.starts_with('$')) {
        read_path(path);
    } else if (path.empty() || path.starts_with('/')) {
        read_pointer(path);
    } else {
        turns_.push_back({.name = std::string(path)});
    }
}

void JsonPath::read_path(Text path) {
    for (Text rest = path.substr(1); !rest.empty();) {
        const bool is_quoted = rest.starts_with(".\"");
        const bool is_index = rest.starts_with('[');
        const std::size_t begin = is_quoted || rest.starts_with("[#-") ? 2 : 1;
        const std::size_t end = rest.find_first_of(is_quoted ? "\"" : is_index ? "]" : ".[", begin);
        const Text part = rest.substr(begin, end - begin);
        const bool is_closed = is_quoted || is_index;
        const bool is_name = rest.starts_with('.') && (is_quoted || (!part.empty() && !part.starts_with('*')));
        if (!(is_index ? index_in(part).has_value() : is_name) || (is_closed && end == Text::npos)) {
            throw Error(fmt::format("{} is not a JSON path to one value, such as '$.a.b[0]'", shown(path)));
        }
        turns_.push_back(is_index ? Turn{.index = index_in(part)} : Turn{.name = std::string(part)});
        rest.remove_prefix(std::min(end, rest.size()) + (is_closed ? 1 : 0));
    }
}

void JsonPath::read_pointer(Text pointer) {
    while (!pointer.empty()) {
        const Text part = pointer.substr(1, pointer.find('/', 1) - 1);
        pointer.remove_prefix(part.size() + 1);
        std::string name;
        for (std::size_t at = 0; at < part.size(); ++at) {
            const bool is_escape = part.substr(at, 2) == "~0" || part.substr(at, 2) == "~1";
            name += !is_escape ? part[at] : part[++at] == '0' ? '~' : '/';
        }
        turns_.push_back({name, part.starts_with('-') ? std::nullopt : index_in(part)});
    }
}

Text JsonPath::find(Text json) const {
    for (const Turn& turn : turns_) {
        if (json.starts_with('{') && turn.name) {
            json = member(json, *turn.name);
        } else {
            json = turn.index ? element(json, *turn.index) : Text();
        }
    }
    return json;
}

Text JsonPath::element(Text json, Int index) {
    if (index < 0) index += length(json);
    for (Text rest = inside(json, '['); !rest.empty() && index >= 0; --index) {
        const Text value = take_value(rest);
        if (index == 0) return value;
    }
    return {};
}

Int JsonPath::length(Text json) {
    Int length = 0;
    for (Text rest = inside(json, '['); !rest.empty(); take_value(rest)) ++length;
    return length;
}

Text unquoted(Text string, std::string& scratch) {
    if (string.find('\\') == Text::npos) return inside(string, '"');
    Vector json(Type(Kind::json), 1);
    json.values<Text>().front() = string;
    Failures failures;
    scratch = row::from_json(json, Type(Kind::string), row::Loss::refuse, failures)->values<Text>().front();
    return scratch;
}

}  // namespace keyline::expr
