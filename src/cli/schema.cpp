#include "cli/commands.hpp"
#include "cli/report.hpp"
#include "job/grammar.hpp"
#include "job/verb.hpp"
#include "row/json_text.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

namespace keyline::cli {
namespace {

constexpr CommandExample schema_examples[] = {
    {"Save it beside your jobs", "keyline schema > job.schema.json"},
};

// A schema is built as the members of its object, without the braces, so that a description can be put beside them.
constexpr std::string_view schema_definitions = R"json(
"variable":{"type":"string","pattern":"\\$\\{[A-Za-z0-9_]+(:-[^}]*)?\\}"},
"text":{"type":["string","number","boolean"]},
"scalar":{"type":["string","number","boolean","null"]},
"duration":{"type":"string","pattern":"^[0-9]+ *(us|ms|s|m|h|d)$"},
"flag":{"type":["boolean","string","integer"],"pattern":"^([Tt](rue)?|[Ff](alse)?|[Yy](es)?|[Nn]o?|[01])$"},
"type":{"anyOf":[{"type":"string"},
{"type":"array","items":{"$ref":"#/definitions/type"},"minItems":1,"maxItems":1},
{"type":"object","additionalProperties":{"$ref":"#/definitions/type"},"minProperties":1}]},
)json";

std::string defined_as(std::string_view name) {
    return fmt::format(R"("allOf":[{{"$ref":"#/definitions/{}"}}])", name);
}

std::string one_of_schemas(const std::vector<std::string>& schemas) {
    return fmt::format(R"("anyOf":[{{{}}}])", absl::StrJoin(schemas, "},{"));
}

std::string or_variable(const std::string& schema) { return one_of_schemas({schema, defined_as("variable")}); }

std::string array_of(const std::string& items) { return fmt::format(R"("type":"array","items":{{{}}})", items); }

std::string map_of(const std::string& values) {
    return fmt::format(R"("type":"object","additionalProperties":{{{}}})", values);
}

std::string text_schema_of(std::string_view choices) {
    if (choices.empty()) return defined_as("text");
    std::vector<std::string> values;
    for (const std::string& choice : std::vector<std::string>(absl::StrSplit(std::string(choices), ' '))) {
        values.push_back(row::json_string(choice));
        if (choice == "null") values.push_back(choice);
    }
    return or_variable(fmt::format(R"("enum":[{}])", absl::StrJoin(values, ",")));
}

std::string schema_of_entries(std::span<const job::Option> options);

std::string schema_of_value(const job::Option& option) {
    using job::Holds;
    const std::string scalar = defined_as("scalar");
    switch (option.holds) {
        case Holds::nothing: return R"("type":"null")";
        case Holds::text:
        case Holds::character:
        case Holds::zone: return text_schema_of(option.choices);
        case Holds::texts: return one_of_schemas({scalar, array_of(scalar)});
        case Holds::flag: return or_variable(defined_as("flag"));
        case Holds::duration: return or_variable(defined_as("duration"));
        case Holds::expression: return defined_as("scalar");
        case Holds::properties:
        case Holds::expressions: return map_of(scalar);
        case Holds::expression_or_expressions: return one_of_schemas({scalar, map_of(scalar)});
        case Holds::type: return defined_as("type");
        case Holds::types: return map_of(defined_as("type"));
        case Holds::options: return schema_of_entries(option.inner);
        case Holds::name_or_options:
            return one_of_schemas({text_schema_of(option.choices), schema_of_entries(option.inner)});
        case Holds::named_options: return map_of(schema_of_entries(option.inner));
        case Holds::listed_options: return array_of(schema_of_entries(option.inner));
        case Holds::named_records: return map_of(array_of(""));
        case Holds::steps: return array_of(defined_as("step"));
    }
    return "";
}

std::string schema_of_entries(std::span<const job::Option> options) {
    std::vector<std::string> properties;
    std::vector<std::string> required;
    for (const job::Option& option : options) {
        properties.push_back(fmt::format("\n{}:{{\"description\":{},{}}}", row::json_string(option.name),
                                         row::json_string(option.summary), schema_of_value(option)));
        if (option.required) required.push_back(row::json_string(option.name));
    }
    return fmt::format(R"("type":"object","additionalProperties":false,"required":[{}],"properties":{{{}}})",
                       absl::StrJoin(required, ","), absl::StrJoin(properties, ","));
}

std::string schema_of_step() {
    std::vector<std::string> forms;
    std::vector<std::string> bare_verbs;
    for (const job::Verb* verb : job::verbs()) {
        forms.push_back(schema_of_entries(verb->entries()));
        if (verb->argument.holds == job::Holds::nothing) bare_verbs.emplace_back(verb->argument.name);
    }
    forms.push_back(text_schema_of(absl::StrJoin(bare_verbs, " ")));
    return one_of_schemas(forms);
}

ExitStatus print_schema(const Arguments& /*arguments*/) {
    return print_result(fmt::format(R"({{"$schema":"http://json-schema.org/draft-07/schema#","title":"keyline job",
{},
"definitions":{{{}"step":{{{}}}}}}}
)",
                                    schema_of_entries(job::job_options()), schema_definitions, schema_of_step()));
}

}  // namespace

constexpr Command schema_command{
    .name = "schema",
    .summary = "Print the JSON Schema of job files, for editors",
    .details =
        "An editor with a YAML language server completes and checks a job whose first line is "
        "`# yaml-language-server: $schema=job.schema.json`. Only `check` looks inside expressions and types.",
    .examples = schema_examples,
    .act = print_schema,
};

}  // namespace keyline::cli
