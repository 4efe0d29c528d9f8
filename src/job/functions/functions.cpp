#include "job/functions/functions.hpp"

#include "job/yaml/traps.hpp"

#include <keyline/runner.hpp>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace keyline::job {
namespace {

/// In the order of `Operator`.
constexpr std::array<std::string_view, 4> operator_names{"map", "filter", "filter-map", "flat-map"};

std::span<const detail::CompiledFunction> compiled_functions;

Operator read_operator(const YamlNode& name) {
    return static_cast<Operator>(std::ranges::find(operator_names, name.text) - operator_names.begin());
}

std::vector<Function::Input> read_inputs(const YamlNode& list, const Types& types) {
    constexpr const char* help = "a function takes the record's value, and with `kind: key` also its key";
    std::vector<Function::Input> inputs;
    for (const YamlNode& input : list.children) {
        const YamlNode* const kind = input.find("kind");
        const bool is_key = kind != nullptr && kind->text == "key";
        if (std::ranges::count(inputs, is_key, &Function::Input::is_key) > 0) {
            input.find("name")->refuse(fmt::format("this is a second input for the {}", is_key ? "key" : "value"),
                                       help);
        }
        inputs.push_back({input.find("name"), is_key, types.read_written(*input.find("type"))});
    }
    if (std::ranges::all_of(inputs, &Function::Input::is_key)) list.refuse_name("no input takes the value", help);
    return inputs;
}

void read_output(Function& function, const Types& types) {
    const YamlNode* const output = function.entry->find("output");
    if (function.kind == Operator::filter) {
        if (output == nullptr || (output->children.size() == 1 && output->find("type")->text == "bool")) return;
        output->refuse_name("a `filter` gives a `bool`, and leaves the key and the value as they are",
                            "remove `output`, or make it a `filter-map`");
    }
    if (output == nullptr) {
        function.entry->refuse_name(fmt::format("function `{}` needs `output`", function.name()),
                                    "add `output: {type: TYPE}`");
    }
    const YamlNode& type = *output->find("type");
    const YamlNode* const properties = output->find("properties");
    if ((type.text == "key-value") != (properties != nullptr)) {
        type.refuse(
            "the type `key-value` and `properties` go together",
            "write `{type: key-value, properties: {key: {type: TYPE}, value: {type: TYPE}}}`, or only `{type: TYPE}`");
    }
    if (properties != nullptr) function.new_key = types.read_written(*properties->find("key")->find("type"));
    function.new_value = types.read_written(properties == nullptr ? type : *properties->find("value")->find("type"));
}

/// Without the `?` at its top, and with what its names stand for.
std::string structure_of(const WrittenType& written);

std::string with_mark(const WrittenType& written) { return structure_of(written) + (written.may_be_null() ? "?" : ""); }

std::string structure_of(const WrittenType& written) {
    if (written.named != nullptr) return structure_of(written.members.front());
    if (written.type.kind() == row::Kind::list) return fmt::format("[{}]", with_mark(written.members.front()));
    if (written.type.kind() != row::Kind::record) return written.type.to_string();
    std::string text;
    for (const WrittenType& field : written.members) {
        const std::string& name = field.where->name;
        const bool is_word =
            std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-'; });
        text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", is_word ? name : yaml_quoted(name), with_mark(field));
    }
    return fmt::format("{{{}}}", text);
}

}  // namespace

row::Type Function::result() const {
    if (!new_value) return row::Type(row::Kind::boolean);
    row::Type output = new_value->type;
    if (new_key) output = row::Type::record({{"key", new_key->type}, {"value", output}});
    return kind == Operator::flat_map ? row::Type::list(output) : output;
}

std::string Function::signature() const {
    std::string text = fmt::format("{}(", operator_names[static_cast<std::size_t>(kind)]);
    for (const Input& input : inputs) {
        if (&input != &inputs.front()) text += ", ";
        text += input.is_key ? "key " + structure_of(input.type) : with_mark(input.type);
    }
    if (!new_value) return text + ")";
    return fmt::format("{}) -> {}{}", text, new_key ? fmt::format("key {}, ", structure_of(*new_key)) : "",
                       with_mark(*new_value));
}

std::vector<Function> read_functions(const YamlNode& root, const Types& types) {
    std::vector<Function> functions;
    const YamlNode* const entries = root.find("functions");
    if (entries == nullptr) return functions;
    for (const YamlNode& entry : entries->children) {
        functions.push_back(
            {&entry, read_operator(*entry.find("operator")), read_inputs(*entry.find("inputs"), types)});
        read_output(functions.back(), types);
    }
    return functions;
}

void set_compiled_functions(const std::vector<detail::CompiledFunction>& functions) { compiled_functions = functions; }

bool has_compiled_functions() { return !compiled_functions.empty(); }

const detail::CompiledFunction* find_compiled(const Function& function) {
    if (!has_compiled_functions()) return nullptr;
    const auto found = std::ranges::find(compiled_functions, function.name(), &detail::CompiledFunction::name);
    if (found != compiled_functions.end() && found->signature == function.signature()) return &*found;
    const std::string help =
        fmt::format("run `keyline generate {} DIR` on its project's folder, which keeps your code, and build it again",
                    function.entry->document->path);
    if (found == compiled_functions.end()) {
        function.entry->refuse_name(fmt::format("this runner was built without the function `{}`", function.name()),
                                    help);
    }
    function.entry->refuse_name(fmt::format("this runner has the function `{}` as `{}`, but the job declares `{}`",
                                            function.name(), found->signature, function.signature()),
                                help);
}

std::string runner_help(const YamlNode& root) {
    return fmt::format(
        "`keyline generate {0} DIR` writes a project for the functions; fill in DIR/functions.cpp, build it, and use "
        "`DIR/build/runner run {0}`",
        root.document->path);
}

}  // namespace keyline::job
