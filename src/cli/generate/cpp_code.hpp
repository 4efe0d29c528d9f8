#pragma once

#include "job/yaml/document.hpp"

namespace keyline::cli {

/// The C++ for a job's `types` and `functions`, which lies in the namespace `functions`.
struct CppCode {
    struct Function {
        std::string name;  // In the job file.
        std::string identifier;
        std::string declaration;  // With no semicolon.
        std::string signature;
    };

    /// A struct or an alias for each type, after those that it uses.
    std::string types;
    /// What tells the runner of the structs' fields. It belongs in the global namespace.
    std::string descriptions;
    std::vector<Function> functions;
};

/// It needs no sources or sinks. Throws `Error` if the job has no functions, or has a name that C++ cannot take.
CppCode cpp_code_of(const job::YamlNode& root);

}  // namespace keyline::cli
