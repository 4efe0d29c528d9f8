#pragma once

#include <string>
#include <string_view>

/// Any text, spelled so that a job file gives it back unchanged.
namespace keyline::cli::init {

/// As the name of an entry.
std::string yaml_name(std::string_view text);
/// As a value, in which `${` would otherwise start a variable.
std::string yaml_value(std::string_view text);
/// On one line, with nothing that a terminal or YAML acts on.
std::string yaml_comment(std::string_view text);
/// As a field within an expression.
std::string field_in_expression(std::string_view name);

}  // namespace keyline::cli::init
