#pragma once

#include "job/yaml/types.hpp"

namespace keyline::detail {
struct CompiledFunction;
}

/// The C++ functions that a job file declares, and those that this program was built with.
namespace keyline::job {

enum class Operator : std::uint8_t { map, filter, filter_map, flat_map };

/// One entry of `functions`.
struct Function {
    struct Input {
        const YamlNode* name;
        bool is_key;
        WrittenType type;
    };

    const std::string& name() const { return entry->name; }
    /// What the C++ function returns: a `bool`, or its output, which is `{key, value}` if it sets the key, and of which
    /// a `flat-map` gives a list.
    row::Type result() const;
    /// All that decides its C++ types, in the job file's words.
    std::string signature() const;

    const YamlNode* entry;
    Operator kind;
    /// The value and perhaps the key, in the order of its parameters.
    std::vector<Input> inputs;
    std::optional<WrittenType> new_key;
    /// A filter has none.
    std::optional<WrittenType> new_value;
};

/// The job's `functions` have had their entries checked. Throws `Error`.
std::vector<Function> read_functions(const YamlNode& root, const Types& types);

/// For `main`, before any job is read. They must outlast every job.
void set_compiled_functions(const std::vector<detail::CompiledFunction>& functions);
bool has_compiled_functions();

/// Null in a program that has no functions at all. In any other, throws `Error` unless it has this one as it is
/// declared.
const detail::CompiledFunction* find_compiled(const Function& function);

/// How to get a runner for the job.
std::string runner_help(const YamlNode& root);

}  // namespace keyline::job
