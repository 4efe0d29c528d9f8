#include "format/avro/schema.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::format::avro {
namespace {

/// In the order of `Form`.
constexpr std::string_view form_names[] = {"null",   "boolean", "int",  "long",  "float", "double", "bytes",
                                           "string", "fixed",   "enum", "array", "map",   "record", "union"};

struct Meaning {
    std::string_view name;
    Form form;
    Logical logical;
    int scale = 0;
};

constexpr Meaning meanings[] = {
    {"decimal", Form::bytes, Logical::decimal},
    {"decimal", Form::fixed, Logical::decimal},
    {"big-decimal", Form::bytes, Logical::scaled_decimal},
    {"date", Form::int32, Logical::date},
    {"timestamp-millis", Form::int64, Logical::timestamp, 3},
    {"timestamp-micros", Form::int64, Logical::timestamp, 6},
    {"timestamp-nanos", Form::int64, Logical::timestamp, 9},
    {"local-timestamp-millis", Form::int64, Logical::local_timestamp, 3},
    {"local-timestamp-micros", Form::int64, Logical::local_timestamp, 6},
    {"local-timestamp-nanos", Form::int64, Logical::local_timestamp, 9},
    {"uuid", Form::fixed, Logical::uuid},
    {"json", Form::string, Logical::json},
    {"io.debezium.time.Date", Form::int32, Logical::date},
    {"io.debezium.time.Timestamp", Form::int64, Logical::local_timestamp, 3},
    {"io.debezium.time.MicroTimestamp", Form::int64, Logical::local_timestamp, 6},
    {"io.debezium.time.NanoTimestamp", Form::int64, Logical::local_timestamp, 9},
    {"io.debezium.data.VariableScaleDecimal", Form::record, Logical::scaled_decimal},
};

std::optional<Form> form_named(std::string_view name) {
    const auto* const found = std::ranges::find(form_names, name == "error" ? "record" : name);
    if (found >= std::end(form_names) - 1) return std::nullopt;
    return static_cast<Form>(found - form_names);
}

const Json& member(const Json& json, std::string_view name) {
    const Json* const found = json.find(name);
    if (found != nullptr) return *found;
    const std::string_view whose = json.find("name") == nullptr ? json.text_of("type") : json.text_of("name");
    throw Error(fmt::format("{} lacks \"{}\"", whose.empty() ? "an object" : binary::json_string(whose), name));
}

/// -1 unless it is a whole number within reason.
int count_of(const Json& json, std::string_view name) {
    std::int64_t count = 0;
    const bool is_whole = row::parse_int(json.text_of(name), row::Loss::refuse, count);
    return is_whole && static_cast<std::uint64_t>(count) <= most_record_bytes ? static_cast<int>(count) : -1;
}

std::string last_part(const std::string& name) { return name.substr(name.rfind('.') + 1); }

std::vector<std::string> aliases_of(const Json& json) {
    std::vector<std::string> aliases;
    for (const Json& alias : json.items_of("aliases")) aliases.push_back(last_part(alias.text));
    return aliases;
}

bool suits(const Node& node, Logical logical) {
    switch (logical) {
        case Logical::decimal: return node.precision > 0 && node.scale >= 0 && node.scale <= node.precision;
        case Logical::uuid: return node.size == 16;
        case Logical::scaled_decimal:
            return node.form == Form::bytes || (node.fields.size() == 2 && node.fields[0].type->form == Form::int32 &&
                                                node.fields[1].type->form == Form::bytes);
        default: return true;
    }
}

/// A logical type that is unknown or wrongly given is ignored, as Avro's specification asks.
void add_meaning(const Json& json, Node& node) {
    for (const Meaning& meaning : meanings) {
        const bool is_named =
            meaning.name == json.text_of("logicalType") || meaning.name == json.text_of("connect.name");
        if (!is_named || meaning.form != node.form) continue;
        node.precision = count_of(json, "precision");
        node.scale =
            meaning.logical == Logical::decimal && json.find("scale") ? count_of(json, "scale") : meaning.scale;
        if (suits(node, meaning.logical)) node.logical = meaning.logical;
        return;
    }
}

}  // namespace

std::string Node::label() const {
    if (logical == Logical::decimal) return fmt::format("decimal({},{})", precision, scale);
    for (const Meaning& meaning : meanings) {
        if (meaning.logical == logical && meaning.form == form && meaning.scale == scale)
            return std::string(meaning.name);
    }
    std::string text(form_names[static_cast<std::size_t>(form)]);
    for (const Node* const& branch : branches) text += (&branch == branches.data() ? " of " : ", ") + branch->label();
    return name.empty() ? text : text + ' ' + name;
}

Schema::Schema(const std::vector<std::string>& texts) {
    try {
        for (const std::string& text : texts) root_ = parse(binary::parse_json(text), "");
    } catch (const Error& error) {
        throw Error(fmt::format("the Avro schema is wrong: {}", error.what()));
    }
}

const Node* Schema::parse(const Json& json, const std::string& space) {
    if (json.form == Json::Form::string) return parse_name(json.text, space);
    if (json.form == Json::Form::array) {
        Node& choice = nodes_.emplace_back(Node{Form::choice});
        for (const Json& branch : json.items) {
            choice.branches.push_back(parse(branch, space));
            if (choice.branches.back()->form == Form::choice) throw Error("a union holds a union");
        }
        return &choice;
    }
    const Json& type = member(json, "type");
    const std::optional<Form> form = form_named(type.text);
    if (!form) return parse(type, space);

    std::string inner_space = space;
    const bool is_named = form == Form::record || form == Form::enumeration || form == Form::fixed;
    Node& node = is_named ? add_named(json, *form, inner_space) : nodes_.emplace_back(Node{*form});
    if (form == Form::null) {
        node.takes_no_bytes = true;
    } else if (form == Form::record) {
        parse_fields(json, node, inner_space);
    } else if (form == Form::enumeration) {
        for (const Json& symbol : member(json, "symbols").items) node.symbols.push_back(symbol.text);
        if (const Json* const fallback = json.find("default")) node.fallback_symbol = fallback->text;
    } else if (form == Form::fixed) {
        if (count_of(json, "size") < 0) throw Error(fmt::format("\"{}\" needs a size of at most 64 MiB", node.name));
        node.size = count_of(json, "size");
        node.takes_no_bytes = node.size == 0;
    } else if (form == Form::array) {
        node.element = parse(member(json, "items"), space);
    } else if (form == Form::map) {
        std::vector<Field> entry{{"key", parse_name("string", space)}, {"value", parse(member(json, "values"), space)}};
        node.element = &nodes_.emplace_back(Node{.form = Form::record, .fields = std::move(entry)});
    }
    add_meaning(json, node);
    return &node;
}

const Node* Schema::parse_name(const std::string& name, const std::string& space) {
    if (const std::optional<Form> form = form_named(name); form && form <= Form::string) {
        return &nodes_.emplace_back(Node{.form = *form, .takes_no_bytes = form == Form::null});
    }
    for (const std::string& full_name : {space + name, name}) {
        if (const auto found = named_.find(full_name); found != named_.end()) return found->second;
    }
    throw Error(fmt::format("there is no type \"{}\"", name));
}

/// `space` is empty or ends in a dot. It becomes that of the new type.
Node& Schema::add_named(const Json& json, Form form, std::string& space) {
    const std::string& name = member(json, "name").text;
    if (name.find('.') != std::string::npos) {
        space = name.substr(0, name.rfind('.') + 1);
    } else if (const Json* const stated = json.find("namespace"); stated && stated->form != Json::Form::null) {
        space = stated->text.empty() ? "" : stated->text + '.';
    }
    Node& node = nodes_.emplace_back(Node{.form = form, .name = last_part(name), .aliases = aliases_of(json)});
    named_[space + node.name] = &node;
    return node;
}

void Schema::parse_fields(const Json& json, Node& record, const std::string& space) {
    std::map<std::string_view, int> counts;
    for (const Json& field : member(json, "fields").items) {
        const std::string& name = member(field, "name").text;
        if (++counts[name] > 1) throw Error(fmt::format("\"{}\" has the field \"{}\" twice", record.name, name));
        record.fields.push_back({name, parse(member(field, "type"), space), aliases_of(field)});
        if (const Json* const fallback = field.find("default")) record.fields.back().fallback = *fallback;
    }
    record.takes_no_bytes =
        std::ranges::all_of(record.fields, [](const Field& field) { return field.type->takes_no_bytes; });
}

}  // namespace keyline::format::avro
