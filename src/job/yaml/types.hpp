#pragma once

#include "job/yaml/document.hpp"
#include "row/type.hpp"

namespace keyline::job {

/// A type with what only C++ functions care about: its names, and where it has a `?`.
struct WrittenType {
    row::Type type;
    const YamlNode* where = nullptr;
    bool is_optional = false;
    /// The entry of `types` that it names. Its only member is then what that says.
    const YamlNode* named = nullptr;
    /// Otherwise a record's fields, or a list's element.
    std::vector<WrittenType> members = {};

    /// Whether it has a `?`, or names a type that has.
    bool may_be_null() const { return is_optional || (named != nullptr && members.front().may_be_null()); }
};

/// Reads the types that a job file writes, with the names that its `types` entry gives.
class Types {
public:
    /// `named` may be null. Throws `Error` if one of the named types is wrong, even one that nothing uses.
    explicit Types(const YamlNode* named);

    /// These throw `Error`.
    row::Type read(const YamlNode& type) const { return read_written(type).type; }
    WrittenType read_written(const YamlNode& type) const;

private:
    struct Reading;

    WrittenType read(const YamlNode& type, std::size_t depth, Reading& reading) const;
    WrittenType read_text(const YamlNode& type, std::string_view text, std::size_t depth, Reading& reading) const;
    WrittenType read_name(const YamlNode& type, const std::string& name, std::size_t depth, Reading& reading) const;

    const YamlNode* named_;
};

}  // namespace keyline::job
