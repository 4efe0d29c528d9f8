#pragma once

#include "job/yaml/document.hpp"

#include <span>

namespace keyline::job {

/// One item of a test's `given` or `expect`: a value, or a map that has `$` variables beside its fields or `$value`.
struct TestRecord {
    /// Throws `Error` if it has a variable other than `$value` and those `allowed`.
    TestRecord(const YamlNode& item, const std::vector<std::string>& allowed);

    /// Null if it does not state the variable.
    const YamlNode* variable(std::string_view name) const { return item->find(name); }

    const YamlNode* item;
    YamlNode value;
};

/// Whether YAML reads it as null.
bool is_null(const YamlNode& node);

/// Numbers keep their digits. A scalar that JSON has no other spelling for, such as `007`, is a string.
std::string as_json(const YamlNode& node);

}  // namespace keyline::job
