#pragma once

#include "job/yaml/document.hpp"

#include <map>

/// A job file's names and texts as C++.
namespace keyline::cli {

/// `user-id` and `userId` are `user_id`. A keyword or a well-known macro gets a `_` at its end. Empty if the name has
/// no letter or digit.
std::string snake_case(std::string_view name);
/// `user-id` is `UserId`. It starts with a capital, so it is never the same as a `snake_case`. Empty in the same case.
std::string camel_case(std::string_view name);

std::string string_literal(std::string_view text);

/// The names of one C++ scope.
class CppScope {
public:
    /// Gives `identifier` back. Throws `Error`, pointing at the name, if it is empty or taken. The name is that of the
    /// entry `where`, or with `is_value` its value.
    std::string claim(const std::string& identifier, const job::YamlNode& where, bool is_value = false);
    /// For what has no name in the job file: `wanted`, with a number if that is taken.
    std::string invent(const std::string& wanted);

private:
    std::map<std::string, std::string> owners_;
};

}  // namespace keyline::cli
