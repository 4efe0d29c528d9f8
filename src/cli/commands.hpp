#pragma once

#include "cli/command.hpp"

namespace keyline::cli {

// Each is defined in the file of its name, and listed in `commands.cpp`.
extern const Command init_command;
extern const Command run_command;
extern const Command check_command;
extern const Command test_command;
extern const Command state_command;
extern const Command generate_command;
extern const Command help_command;
extern const Command completion_command;
extern const Command schema_command;

/// In the order in which help lists them.
std::span<const Command* const> commands();

/// The whole runner.
int main(int argc, const char* const* argv, const std::string& version);

}  // namespace keyline::cli
