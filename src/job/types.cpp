#include "job/types.hpp"

#include "format/format.hpp"
#include "row/type_text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace keyline::job {
namespace {

/// Names that use other names twice can describe a type far larger than the file.
constexpr std::size_t most_parts = 100'000;

std::optional<row::Type> built_in(const YamlNode& where, const std::string& text) {
    try {
        return row::parse_type(text);
    } catch (const Error& error) {
        where.refuse(error.what());
    }
}

}  // namespace

struct Types::Reading {
    std::vector<const YamlNode*> open;  // The named types that are being expanded.
    std::size_t parts = 0;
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

row::Type Types::read(const YamlNode& type) const {
    Reading reading;
    return read(type, 0, reading);
}

row::Type Types::read(const YamlNode& type, std::size_t depth, Reading& reading) const {
    if (depth > format::most_nesting) {
        type.refuse(fmt::format("this type is nested more than {} deep", format::most_nesting));
    }
    if (++reading.parts > most_parts) type.refuse(fmt::format("the types have more than {} parts", most_parts));
    if (type.form == YamlNode::Form::scalar) return read_name(type, depth, reading);
    if (type.form == YamlNode::Form::list) {
        if (type.children.size() != 1) {
            type.refuse("a list type has one item, the type of its elements",
                        "write `[int]`, or for a list of records one `- ` before all their fields");
        }
        return row::Type::list(read(type.children.front(), depth + 1, reading));
    }
    if (type.children.empty()) type.refuse("a type is missing here", suggest("", row::type_names(), "the types are"));
    std::vector<row::Field> fields;
    fields.reserve(type.children.size());
    for (const YamlNode& field : type.children) fields.push_back({field.name, read(field, depth + 1, reading)});
    return row::Type::record(std::move(fields));
}

row::Type Types::read_name(const YamlNode& type, std::size_t depth, Reading& reading) const {
    if (const YamlNode* const named = named_ == nullptr ? nullptr : named_->find(type.text)) {
        if (std::ranges::find(reading.open, named) != reading.open.end()) {
            type.refuse(fmt::format("the type `{}` contains itself", type.text), "use `json` for data of any depth");
        }
        reading.open.push_back(named);
        row::Type expanded = read(*named, depth + 1, reading);
        reading.open.pop_back();
        return expanded;
    }
    if (auto scalar = built_in(type, type.text)) return *scalar;
    std::vector<std::string> names = row::type_names();
    if (named_ != nullptr) {
        for (const YamlNode& named : named_->children) names.push_back(named.name);
    }
    type.refuse(fmt::format("there is no type `{}`", type.text), suggest(type.text, names, "the types are"));
}

}  // namespace keyline::job
