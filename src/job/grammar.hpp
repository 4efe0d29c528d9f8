#pragma once

#include "job/entries.hpp"

/// The one description of what a job file may hold.
namespace keyline::job {

class Step;
struct StepSite;

struct Verb {
    enum Reading : std::uint8_t { as_stream, as_table, as_either };

    Option argument;                  // Its name is the verb.
    std::span<const Option> options;  // What may stand beside it.
    std::unique_ptr<Step> (*make)(const StepSite& site);
    /// How it takes a table whose rows never change.
    Reading fixed_table = as_stream;
    /// Its argument names a second input.
    bool has_other = false;
};

/// The top-level entries, and through `Option::inner` all below them except steps.
std::span<const Option> job_options();

/// Those of all formats together.
std::span<const Option> options_of_formats();

std::span<const Verb> verbs();

/// Checks the entries of one item of `steps`, and gives its verb. Throws `Error`.
const Verb& check_step(const YamlNode& step);

/// The name of one of the stream's steps, and of its state.
std::string step_name(const YamlNode& step, const YamlNode& stream);

}  // namespace keyline::job
