#pragma once

#include "job/job.hpp"

#include <optional>

namespace keyline::cli {

enum ExitStatus : std::uint8_t {
    done = 0,
    failed = 1,   ///< While running.
    refused = 2,  ///< The job or the command line is wrong.
};

struct RunArguments {
    /// All but what the job file sets.
    RunOptions options;
    bool quiet = false;
};

struct StateArguments {
    std::string folder;
    std::optional<std::string> step;
    std::optional<std::string> key;
};

/// Each command reports its own errors, once it has a job.
ExitStatus check(const job::Job& job);
ExitStatus run(const job::Job& job, const RunArguments& arguments);
/// Throws `Error` if the folder, the step or the key cannot be read.
ExitStatus state(const StateArguments& arguments);

/// The whole runner.
int main(int argc, const char* const* argv, const std::string& version);

}  // namespace keyline::cli
