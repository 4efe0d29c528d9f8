#include "format/json_key.hpp"

#include "row/json_reader.hpp"
#include "row/json_writer.hpp"

#include <algorithm>
#include <array>

namespace keyline::format {
namespace {

/// Works on JSON that has been checked and minified.
class OneSpelling final : public MessageDecoder {
public:
    explicit OneSpelling(std::unique_ptr<MessageDecoder> keys) : keys_(std::move(keys)) {}

    row::VectorPtr decode(const Messages& messages, std::vector<BadMessage>& bad) override {
        const row::VectorPtr given = keys_->decode(messages, bad);
        const auto keys = std::make_shared<row::Vector>(given->type(), given->size());
        keys->keep_text_of(*given);
        for (std::size_t row = 0; row < given->size(); ++row) {
            std::string_view json = given->values<std::string_view>()[row];
            if (given->is_null(row) || json == "null") {
                keys->set_null(row);
            } else {
                const bool has_one_spelling = json.find_first_of(",.\\") == std::string_view::npos;
                keys->values<std::string_view>()[row] = has_one_spelling ? json : keys->arena().copy(take_value(json));
            }
        }
        return keys;
    }

private:
    /// These take a value off the front of `json`, and give its one spelling.
    std::string take_value(std::string_view& json) {
        if (json.front() == '"') return take_string(json);
        if (json.front() == '{' || json.front() == '[') return take_container(json);
        std::string_view literal = json.substr(0, json.find_first_of(",]}"));
        json.remove_prefix(literal.size());
        if (literal.find('.') != std::string_view::npos && literal.find_first_of("eE") == std::string_view::npos) {
            literal = literal.substr(0, literal.find_last_not_of('0') + 1);
            if (literal.ends_with('.')) literal.remove_suffix(1);
        }
        return std::string(literal);
    }

    std::string take_string(std::string_view& json) {
        std::size_t end = 1;
        while (json[end] != '"') end += json[end] == '\\' ? 2 : 1;
        const std::string_view spelled = json.substr(0, end + 1);
        json.remove_prefix(spelled.size());
        if (spelled.find('\\') == std::string_view::npos) return std::string(spelled);
        std::vector<row::JsonFault> faults;
        Array<char> text;
        row::write_json_string(strings_.read(std::array{spelled}, {}, nullptr, faults)->values<std::string_view>()[0],
                               text);
        return {text.begin(), text.end()};
    }

    std::string take_container(std::string_view& json) {
        const bool is_object = json.front() == '{';
        std::string text(1, json.front());
        std::vector<std::string> parts;
        json.remove_prefix(1);
        while (json.front() != '}' && json.front() != ']') {
            if (json.front() == ',') json.remove_prefix(1);
            parts.push_back(take_value(json));
            if (!is_object) continue;
            json.remove_prefix(1);
            parts.back() += ':' + take_value(json);
        }
        json.remove_prefix(1);
        if (is_object) std::ranges::sort(parts);
        for (const std::string& part : parts) text.append(text.size() > 1 ? "," : "").append(part);
        return text + (is_object ? '}' : ']');
    }

    std::unique_ptr<MessageDecoder> keys_;
    row::JsonReader strings_{row::Type(row::Kind::string), "", {}, row::Loss::refuse};
};

}  // namespace

std::unique_ptr<MessageDecoder> with_one_spelling(std::unique_ptr<MessageDecoder> keys) {
    return std::make_unique<OneSpelling>(std::move(keys));
}

}  // namespace keyline::format
