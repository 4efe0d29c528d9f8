#include "cli/generate/project.hpp"

#include "cli/generate/cpp_names.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

namespace keyline::cli::project {

std::string meson_build() {
    return R"(# This file is yours: add sources and dependencies to it.
project('functions', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=release'])

subdir('generated')

executable('runner', 'functions.cpp', runner_main, dependencies: [keyline_runner])
)";
}

std::string empty_body(const CppCode::Function& function) {
    return fmt::format("{} {{\n    throw std::logic_error(\"it has no body yet; write one in functions.cpp\");\n}}\n",
                       function.declaration);
}

std::string bodies(const CppCode& code) {
    std::string all;
    for (const CppCode::Function& function : code.functions) all += empty_body(function) + "\n";
    return fmt::format(R"(// This file is yours: `keyline generate` never overwrites it.
// Several threads call a function at once, and may do so twice for one record, so let its result follow from its
// arguments alone. If it throws, the record is a bad one.
#include "generated/functions.hpp"

#include <stdexcept>

namespace functions {{

{}}}  // namespace functions
)",
                       all);
}

std::string header(const CppCode& code) {
    std::string declarations;
    for (const CppCode::Function& function : code.functions) declarations += function.declaration + ";\n";
    return fmt::format(R"(// {}
#pragma once

#include <keyline/decimal.hpp>
#include <keyline/key_value.hpp>
#include <keyline/time.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace functions {{

{}{}
}}  // namespace functions
)",
                       mark, code.types, declarations);
}

std::string runner_main(const CppCode& code, const std::string& library) {
    std::string table;
    for (const CppCode::Function& function : code.functions) {
        table += fmt::format("        {{{}, {}, &functions::{}}},\n", string_literal(function.name),
                             string_literal(function.signature), function.identifier);
    }
    return fmt::format(R"(// {}
#include "functions.hpp"

#include <keyline/runner.hpp>

{}int main(int argc, char** argv) {{
    const std::vector<keyline::detail::CompiledFunction> compiled{{
{}    }};
    return keyline::detail::runner_main(argc, argv, compiled, {});
}}
)",
                       mark, code.descriptions, table, string_literal(library));
}

std::string inner_meson_build(const std::string& library) {
    return fmt::format(R"(# {}
runner_main = files('main.cpp')

# The library of the `keyline` that wrote this, or else any that pkg-config finds.
keyline_runner = dependency('{}', method: 'pkg-config', required: false)
if not keyline_runner.found()
  advice = 'Generate again with an installed keyline, or give --pkg-config-path the folder of keyline-runner.pc.'
  keyline_runner = dependency('keyline-runner', not_found_message: advice)
endif
)",
                       mark, absl::StrReplaceAll(library, {{"\\", "\\\\"}, {"'", "\\'"}, {"\n", "\\n"}}));
}

}  // namespace keyline::cli::project
