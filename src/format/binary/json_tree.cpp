#include "format/binary/json_tree.hpp"

#include "format/binary/cursor.hpp"
#include "format/format.hpp"
#include "row/json_token.hpp"
#include "row/json_writer.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

namespace keyline::format::binary {
namespace {

namespace ondemand = simdjson::ondemand;

/// An Avro schema spends three levels on each record.
constexpr std::size_t most_levels = 3 * most_nesting + 1;

Json tree_of(ondemand::value value, std::size_t depth) {
    if (depth > most_levels) check_nesting(depth);
    Json json;
    const std::string_view token = row::without_spaces(value.raw_json_token());
    if (token.starts_with('{')) {
        json.form = Json::Form::object;
        for (ondemand::field member : value.get_object()) {
            const std::string_view name = member.unescaped_key();
            json.items.push_back(tree_of(member.value(), depth + 1));
            json.items.back().name = name;
        }
    } else if (token.starts_with('[')) {
        json.form = Json::Form::array;
        for (auto item : value.get_array()) json.items.push_back(tree_of(item.value(), depth + 1));
    } else if (token.starts_with('"')) {
        json = {Json::Form::string, std::string(value.get_string().value())};
    } else if (token.empty() || !row::is_json_literal(token)) {
        throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
    } else if (token != "null") {
        json = {token == "true" || token == "false" ? Json::Form::boolean : Json::Form::number, std::string(token)};
    }
    return json;
}

}  // namespace

const Json* Json::find(std::string_view member) const {
    const auto found = std::ranges::find(items, member, &Json::name);
    return found == items.end() ? nullptr : &*found;
}

std::string_view Json::text_of(std::string_view member) const {
    const Json* const found = find(member);
    return found == nullptr ? std::string_view() : found->text;
}

const std::vector<Json>& Json::items_of(std::string_view member) const {
    static const std::vector<Json> none;
    const Json* const found = find(member);
    return found == nullptr ? none : found->items;
}

std::string_view Json::outline() const {
    if (form == Form::null) return "null";
    return form == Form::array ? "an array" : form == Form::object ? "an object" : std::string_view(text);
}

Json parse_json(std::string_view text) {
    try {
        // Within an array, a scalar is a value like any other.
        const simdjson::padded_string array(fmt::format("[{}]", text));
        ondemand::parser parser;
        ondemand::document document = parser.iterate(array);
        Json all = tree_of(document.get_value(), 0);
        if (all.items.size() != 1) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
        return std::move(all.items.front());
    } catch (const simdjson::simdjson_error& error) {
        throw Fault(fmt::format("not valid JSON: {}", error.what()));
    }
}

std::string json_string(std::string_view text) {
    Array<char> out;
    row::write_json_string(text, out);
    return std::string(stored::view(out));
}

}  // namespace keyline::format::binary
