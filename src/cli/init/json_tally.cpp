#include "cli/init/json_tally.hpp"

#include "cli/init/scalar_tally.hpp"
#include "row/json_reader.hpp"
#include "row/json_token.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <bit>

namespace keyline::cli::init {

/// All the values that have stood at one place.
struct JsonPlace {
    enum Form : std::uint8_t { boolean = 1, number = 2, string = 4, array = 8, object = 16 };

    std::string name;
    unsigned forms = 0;
    NumberTally numbers;
    ScalarTally strings;
    std::unique_ptr<JsonPlace> element;
    std::vector<std::unique_ptr<JsonPlace>> fields;
    std::map<std::string_view, std::size_t> places;  // Within `fields`.
    std::string why_opaque;                          // Empty unless it has to stay JSON.
};

namespace {

namespace ondemand = simdjson::ondemand;
using row::Kind;
using row::Type;

/// An object with more names than this is a map, whose names are data.
constexpr std::size_t most_inner_fields = 100;
constexpr std::size_t most_fields_in_all = 5000;
constexpr std::size_t deepest_record = 16;

class JsonConclusion {
public:
    explicit JsonConclusion(Draft& draft) : draft_(draft) {}

    Type record_of(const JsonPlace& place, bool is_in_list) {
        std::vector<row::Field> fields;
        for (const auto& field : place.fields) {
            path_.push_back(field->name);
            fields.push_back({field->name, type_of(*field, is_in_list)});
            path_.pop_back();
        }
        return Type::record(std::move(fields));
    }

private:
    Type type_of(const JsonPlace& place, bool is_in_list) {
        const auto adopt = [&](const Guess& guess) { return draft_.adopt(path_, guess, is_in_list); };
        const auto opaque = [&](const std::string& why) { return adopt({Type(Kind::json), why}); };
        const Setting setting{.name = path_.back(), .is_whole = draft_.is_whole, .is_text = false};
        if (std::popcount(place.forms) > 1) return opaque("values of more than one type");
        if (!place.why_opaque.empty()) return opaque(place.why_opaque);
        switch (place.forms) {
            case JsonPlace::boolean: return Type(Kind::boolean);
            case JsonPlace::number: return adopt(place.numbers.conclude(setting));
            case JsonPlace::string: return adopt(place.strings.conclude(setting));
            case JsonPlace::array: return Type::list(type_of(*place.element, true));
            case JsonPlace::object:
                if (place.fields.empty()) return opaque("only empty objects");
                if (is_keyed_by_data(place)) return opaque("a map, whose names are data");
                return record_of(place, is_in_list);
            default: return opaque("no record has a value for it");
        }
    }

    static bool is_keyed_by_data(const JsonPlace& place) {
        return std::ranges::all_of(place.fields, [](const auto& field) { return looks_like_a_value(field->name); });
    }

    Draft& draft_;
    Path path_;
};

}  // namespace

struct JsonTally::Walker {
    void add(ondemand::value value, JsonPlace& place, std::size_t depth) {
        const std::string_view token = row::without_spaces(value.raw_json_token());
        const char first = token.front();
        if (first == 'n') return;
        if (first == 't' || first == 'f') {
            place.forms |= JsonPlace::boolean;
        } else if (first == '"') {
            const std::string_view text = value.get_string();
            if (text == format::debezium_unavailable) return;
            place.forms |= JsonPlace::string;
            place.strings.add_string(text);
        } else if (first != '[' && first != '{') {
            place.forms |= JsonPlace::number;
            if (!place.numbers.add(token, false)) place.why_opaque = "numbers too large for a float";
        } else {
            place.forms |= first == '[' ? JsonPlace::array : JsonPlace::object;
            if (depth > deepest_record) place.why_opaque = "nested deeply";
            if (!place.why_opaque.empty()) return;
            first == '[' ? add_elements(value, place, depth) : add_fields(value, place, depth);
        }
    }

    void add_elements(ondemand::value value, JsonPlace& place, std::size_t depth) {
        if (!place.element) place.element = std::make_unique<JsonPlace>();
        for (auto element : value.get_array()) add(element.value(), *place.element, depth + 1);
    }

    void add_fields(ondemand::value value, JsonPlace& place, std::size_t depth) {
        std::size_t next = 0;  // Objects mostly repeat their order.
        for (ondemand::field entry : value.get_object()) {
            const std::string_view name = entry.unescaped_key();
            if (next >= place.fields.size() || place.fields[next]->name != name) next = find(name, place, depth);
            if (next < place.fields.size()) add(entry.value(), *place.fields[next++], depth + 1);
        }
    }

    /// The number of fields, if there is no room for this one.
    std::size_t find(std::string_view name, JsonPlace& place, std::size_t depth) {
        if (const auto found = place.places.find(name); found != place.places.end()) return found->second;
        const bool is_full = depth == 0
                                 ? place.fields.size() == most_fields_in_all
                                 : place.fields.size() == most_inner_fields || inner_fields == most_fields_in_all;
        if (is_full) {
            place.why_opaque = "too many names to list";
            return place.fields.size();
        }
        inner_fields += depth == 0 ? 0 : 1;
        place.fields.push_back(std::make_unique<JsonPlace>(JsonPlace{std::string(name)}));
        return place.places[place.fields.back()->name] = place.fields.size() - 1;
    }

    ondemand::parser parser;
    JsonPlace root;
    std::size_t inner_fields = 0;
};

Texts json_objects(std::span<const std::string_view> texts) {
    std::vector<row::JsonFault> faults;
    const row::VectorPtr read =
        row::JsonReader(Type::record({}), "", {}, row::Loss::refuse).read(texts, {}, nullptr, faults);
    Texts objects;
    for (std::size_t row = 0; row < texts.size(); ++row) {
        if (!read->is_null(row)) objects.push_back(texts[row]);
    }
    return objects;
}

JsonTally::JsonTally() : walker_(std::make_unique<Walker>()) {}
JsonTally::~JsonTally() = default;

void JsonTally::add(std::span<const std::string_view> objects) {
    if (objects.empty()) return;
    std::string all = "[";
    for (const std::string_view object : objects) all.append(object) += ',';
    all.back() = ']';
    all.append(simdjson::SIMDJSON_PADDING, ' ');
    ondemand::document document =
        walker_->parser.iterate(all.data(), all.size() - simdjson::SIMDJSON_PADDING, all.size());
    for (auto object : document.get_array()) walker_->add_fields(object.value(), walker_->root, 0);
}

row::Type JsonTally::conclude(Draft& draft) const {
    if (!walker_->root.why_opaque.empty()) {
        draft.notes.push_back(
            fmt::format("Only the first {} names are listed, and any other is skipped.", most_fields_in_all));
    }
    return JsonConclusion(draft).record_of(walker_->root, false);
}

}  // namespace keyline::cli::init
