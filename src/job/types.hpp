#pragma once

#include "job/document.hpp"
#include "row/type.hpp"

namespace keyline::job {

/// Reads the types that a job file writes, with the names that its `types` entry gives.
class Types {
public:
    /// `named` may be null. Throws `Error` if one of the named types is wrong, even one that nothing uses.
    explicit Types(const YamlNode* named);

    /// Throws `Error`.
    row::Type read(const YamlNode& type) const;

private:
    struct Reading;

    row::Type read(const YamlNode& type, std::size_t depth, Reading& reading) const;
    row::Type read_name(const YamlNode& type, std::size_t depth, Reading& reading) const;

    const YamlNode* named_;
};

}  // namespace keyline::job
