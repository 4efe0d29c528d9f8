#include "cli/generate/cpp_code.hpp"

#include "cli/generate/cpp_names.hpp"
#include "job/functions/functions.hpp"
#include "job/grammar.hpp"

#include <fmt/core.h>

#include <set>

namespace keyline::cli {
namespace {

using job::WrittenType;
using job::YamlNode;

std::string cpp_scalar(const row::Type& type) {
    switch (type.kind()) {
        case row::Kind::boolean: return "bool";
        case row::Kind::integer: return "std::int64_t";
        case row::Kind::floating: return "double";
        case row::Kind::decimal: return fmt::format("keyline::Decimal<{}, {}>", type.precision(), type.scale());
        case row::Kind::date: return "std::chrono::sys_days";
        case row::Kind::timestamp: return "keyline::Time";
        default: return "std::string";
    }
}

class CppWriter {
public:
    explicit CppWriter(const YamlNode& root) {
        const YamlNode* const named = root.find("types");
        const job::Types types(named);
        if (named != nullptr) {
            for (const YamlNode& type : named->children) type_names_.claim(camel_case(type.name), type);
            for (const YamlNode& type : named->children) define(type, types.read_written(type));
        }
        for (const job::Function& function : job::read_functions(root, types)) declare(function);
    }

    CppCode code;

private:
    /// A record with no name of its own is called `wanted`.
    std::string type_of(const WrittenType& written, const std::string& wanted, bool is_optional = false) {
        const std::string plain = plain_type_of(written, wanted);
        const bool is_so_by_name = written.named != nullptr && written.members.front().may_be_null();
        return (is_optional || written.is_optional) && !is_so_by_name ? fmt::format("std::optional<{}>", plain) : plain;
    }

    std::string plain_type_of(const WrittenType& written, const std::string& wanted) {
        if (written.named != nullptr) return define(*written.named, written.members.front());
        if (written.type.kind() == row::Kind::record) return define_struct(type_names_.invent(wanted), written);
        if (written.type.kind() != row::Kind::list) return cpp_scalar(written.type);
        return fmt::format("std::vector<{}>", type_of(written.members.front(), wanted + "Item"));
    }

    std::string define(const YamlNode& named, const WrittenType& written) {
        std::string name = camel_case(named.name);
        if (!defined_.insert(name).second) return name;
        if (written.named == nullptr && written.type.kind() == row::Kind::record) return define_struct(name, written);
        const std::string meaning = type_of(written, name);
        code.types += fmt::format("using {} = {};\n\n", name, meaning);
        return name;
    }

    std::string define_struct(const std::string& name, const WrittenType& record) {
        CppScope scope;
        std::string fields;
        std::string members;
        for (const WrittenType& field : record.members) {
            const std::string& text = field.where->name;
            const std::string identifier = scope.claim(snake_case(text), *field.where);
            fields += fmt::format("    {} {}{{}};\n", type_of(field, name + camel_case(text)), identifier);
            members += fmt::format("        keyline::detail::member<Record, &Record::{}>({}),\n", identifier,
                                   string_literal(text));
        }
        code.types += fmt::format("struct {} {{\n{}}};\n\n", name, fields);
        code.descriptions += fmt::format(
            "std::vector<keyline::detail::Description> keyline_fields(keyline::detail::FieldsOf<functions::{0}>) {{\n"
            "    using Record = functions::{0};\n    return {{\n{1}    }};\n}}\n\n",
            name, members);
        return name;
    }

    std::string result_of(const job::Function& function, const std::string& prefix) {
        if (!function.new_value) return "bool";
        const bool may_drop = function.kind == job::Operator::filter_map;
        std::string output = type_of(*function.new_value, prefix + "Output", may_drop && !function.new_key);
        if (function.new_key) {
            output = fmt::format("keyline::KeyValue<{}, {}>", type_of(*function.new_key, prefix + "Key", true), output);
            if (may_drop) output = fmt::format("std::optional<{}>", output);
        }
        return function.kind == job::Operator::flat_map ? fmt::format("std::vector<{}>", output) : output;
    }

    void declare(const job::Function& function) {
        const std::string identifier = function_names_.claim(snake_case(function.name()), *function.entry);
        const std::string prefix = camel_case(function.name());
        CppScope scope;
        std::string parameters;
        for (const auto& [name, is_key, type] : function.inputs) {
            parameters += fmt::format("{}{} {}", parameters.empty() ? "" : ", ",
                                      type_of(type, prefix + camel_case(name->text), is_key),
                                      scope.claim(snake_case(name->text), *name, true));
        }
        code.functions.push_back({function.name(), identifier,
                                  fmt::format("{} {}({})", result_of(function, prefix), identifier, parameters),
                                  function.signature()});
    }

    CppScope type_names_;
    CppScope function_names_;
    std::set<std::string> defined_;
};

}  // namespace

CppCode cpp_code_of(const YamlNode& root) {
    std::vector<job::Option> options(job::job_options().begin(), job::job_options().end());
    for (job::Option& option : options) option.required = option.name == "functions";
    job::check_entries(root, options, "a job to generate code for");
    return CppWriter(root).code;
}

}  // namespace keyline::cli
