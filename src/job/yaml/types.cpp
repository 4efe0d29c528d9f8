#include "job/yaml/types.hpp"

#include "row/number_text.hpp"
#include "row/type_size.hpp"
#include "row/type_text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::job {
namespace {

std::optional<row::Type> built_in(const YamlNode& where, const std::string& text) {
    try {
        return row::parse_type(text);
    } catch (const Error& error) {
        where.refuse(error.what());
    }
}

WrittenType list_of(const YamlNode& where, WrittenType element) {
    WrittenType list{row::Type::list(element.type), &where};
    list.members.push_back(std::move(element));
    return list;
}

}  // namespace

struct Types::Reading {
    std::vector<const YamlNode*> open;  // The named types that are being expanded.
    std::size_t parts = 0;

    void count(const YamlNode& type, std::size_t depth) {
        if (depth > row::most_type_depth) {
            type.refuse(fmt::format("this type is nested more than {} deep", row::most_type_depth));
        }
        // Names that use other names twice can describe a type far larger than the file.
        if (++parts > row::most_type_parts)
            type.refuse(fmt::format("the types have more than {} parts", row::most_type_parts));
    }
};

Types::Types(const YamlNode* named) : named_(named) {
    if (named == nullptr) return;
    const std::vector<std::string> taken = row::type_names();
    Reading reading;
    for (const YamlNode& type : named->children) {
        if (std::ranges::find(taken, type.name) != taken.end()) {
            type.refuse_name(fmt::format("`{}` is a built-in type", type.name), "choose another name");
        }
        reading.open = {&type};
        read(type, 0, reading);
    }
}

WrittenType Types::read_written(const YamlNode& type) const {
    Reading reading;
    return read(type, 0, reading);
}

WrittenType Types::read(const YamlNode& type, std::size_t depth, Reading& reading) const {
    if (type.form == YamlNode::Form::scalar) return read_text(type, type.text, depth, reading);
    reading.count(type, depth);
    if (type.form == YamlNode::Form::list) {
        if (type.children.size() != 1) {
            type.refuse("a list type has one item, the type of its elements",
                        "write `[int]`, or for a list of records one `- ` before all their fields");
        }
        return list_of(type, read(type.children.front(), depth + 1, reading));
    }
    if (type.children.empty()) type.refuse("a type is missing here", suggest("", row::type_names(), "the types are"));
    WrittenType record{.where = &type};
    std::vector<row::Field> fields;
    fields.reserve(type.children.size());
    for (const YamlNode& field : type.children) {
        record.members.push_back(read(field, depth + 1, reading));
        fields.push_back({field.name, record.members.back().type});
    }
    record.type = row::Type::record(std::move(fields));
    return record;
}

/// YAML cannot put a `?` after a list, so `"[int]?"` is one piece of text.
WrittenType Types::read_text(const YamlNode& type, std::string_view text, std::size_t depth, Reading& reading) const {
    reading.count(type, depth);
    text = row::trimmed(text);
    const bool is_optional = text.ends_with('?');
    if (is_optional) text = row::trimmed(text.substr(0, text.size() - 1));
    WrittenType written = text.starts_with('[') && text.ends_with(']')
                              ? list_of(type, read_text(type, text.substr(1, text.size() - 2), depth + 1, reading))
                              : read_name(type, std::string(text), depth, reading);
    written.is_optional = is_optional;
    return written;
}

WrittenType Types::read_name(const YamlNode& type, const std::string& name, std::size_t depth, Reading& reading) const {
    if (const YamlNode* const named = named_ == nullptr ? nullptr : named_->find(name)) {
        if (std::ranges::find(reading.open, named) != reading.open.end()) {
            type.refuse(fmt::format("the type `{}` contains itself", name), "use `json` for data of any depth");
        }
        reading.open.push_back(named);
        WrittenType written{.where = &type, .named = named};
        written.type = written.members.emplace_back(read(*named, depth + 1, reading)).type;
        reading.open.pop_back();
        return written;
    }
    if (auto scalar = built_in(type, name)) return {*scalar, &type};
    std::vector<std::string> names = row::type_names();
    if (named_ != nullptr) {
        for (const YamlNode& named : named_->children) names.push_back(named.name);
    }
    type.refuse(fmt::format("there is no type `{}`", name), suggest(name, names, "the types are"));
}

}  // namespace keyline::job
