#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// What describes a command. Parsing, help, the man page and completion are all made from it.
namespace keyline::cli {

enum ExitStatus : std::uint8_t {
    done = 0,
    failed = 1,   ///< While running.
    refused = 2,  ///< The job or the command line is wrong.
};

/// An option, a flag or a positional argument.
struct Parameter {
    enum Count : std::uint8_t { optional, required, repeated };
    /// What a shell offers for the value.
    enum Offer : std::uint8_t { nothing, files, job_files, folders, topics };

    std::string_view name;   // `--shards`, or `JOB` for a positional argument.
    std::string_view value;  // What help calls an option's value. A flag has none.
    std::string_view summary;
    Count count = optional;
    Offer offer = nothing;
    std::string_view choices = {};  // The only values allowed, apart by spaces.

    constexpr bool is_positional() const { return !name.starts_with("--"); }
    constexpr bool is_flag() const { return !is_positional() && value.empty(); }
};

/// What was typed, by the names of a command's parameters. An option's value is never empty.
class Arguments {
public:
    using Values = std::map<std::string_view, std::vector<std::string>>;

    explicit Arguments(Values values) : values_(std::move(values)) {}

    bool has(std::string_view name) const { return !all(name).empty(); }
    const std::vector<std::string>& all(std::string_view name) const { return values_.at(name); }
    /// Empty if it was not given.
    std::string text(std::string_view name) const { return has(name) ? all(name).front() : ""; }

private:
    Values values_;
};

/// A test runs each command's examples in their order, with a shell, in a copy of `examples/`.
struct CommandExample {
    std::string_view purpose;
    std::string_view line;
};

struct Command {
    std::string_view name;
    std::string_view summary;
    std::string_view details;  // One paragraph.
    std::span<const Parameter> parameters;
    std::span<const CommandExample> examples;
    /// An `Error` that it throws is reported, and the exit status is then `refused`, or `failed` for an `Outage`.
    ExitStatus (*act)(const Arguments& arguments);
};

}  // namespace keyline::cli
